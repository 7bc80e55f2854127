#pragma once

#include "runtime/executable.h"
#include "runtime/schedule.h"

namespace ascus {

/// Gives every buffer its address. A kernel writes straight into the input that it updates, or over an
/// operand that nothing reads again, where that is safe; the other temporaries share one arena.
Executable place_buffers(Schedule schedule);

}  // namespace ascus
