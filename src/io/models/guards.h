#pragma once

#include <vector>

#include "runtime/captured_function.h"

// A graph is right only for sizes that keep its guards, and an exported one cannot be traced again.

namespace ascus::io {

/// The guards that a model file must check when it runs. Left out are those that hold for all likely sizes,
/// and those that only say that a shortcut, for two sizes that are equal, was not taken.
///
/// Throws ValueError if the guards leave a dynamic size no value but the example's.
std::vector<Dim> guards_to_check(const CapturedFunction::Symbols& symbols);

}  // namespace ascus::io
