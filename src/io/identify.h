#pragma once

#include <optional>
#include <string_view>

#include "io/file.h"

namespace ascus::io {

/// What a file is, judged by its first bytes, if it is of a kind that gets mistaken for a checkpoint.
/// The answer completes "it is ...".
std::optional<std::string_view> identify(InputFile& file);

}  // namespace ascus::io
