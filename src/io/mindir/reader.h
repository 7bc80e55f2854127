#pragma once

#include <optional>
#include <string>

#include "io/file.h"
#include "io/mindir/model.h"

namespace ascus::io::mindir {

/// Reads a model of any release from 1.1 on. External weights are read from below `folder`, with the same
/// `encryption` as the file; with no folder, they are an error.
///
/// Nothing is allocated for contents that the files do not have. A faulty file throws a ValueError.
Model read(InputFile& file, const std::optional<std::string>& folder, const Encryption& encryption,
           const Poll& poll = {});

Model read(const std::string& path, const Encryption& encryption, const Poll& poll = {});

}  // namespace ascus::io::mindir
