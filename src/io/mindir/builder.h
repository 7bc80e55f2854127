#pragma once

#include <string>

#include "io/mindir/model.h"

namespace ascus::io::mindir {

/// A program as a model. Throws NotImplementedError if it needs what no file can hold, such as a host's
/// function.
Model build(const Program& program, const std::vector<std::string>& input_names, std::string version);

}  // namespace ascus::io::mindir
