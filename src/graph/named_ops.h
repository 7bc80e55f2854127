#pragma once

#include <string_view>

#include "core/tensor.h"

namespace ascus {

/// Applies an op by name, for code that cannot link to it. `settings` are its axes or sizes.
Tensor apply_named(std::string_view name, Inputs operands, const Ints& settings);

}  // namespace ascus
