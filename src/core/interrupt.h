#pragma once

#include "core/function_ref.h"

namespace ascus {

/// Throws if the user has asked to stop. Loops that may never end call it at every turn; it is cheap.
void check_interrupt();
/// Sets what `check_interrupt` asks, a few times a second at most.
void set_interrupt_check(void (*check)());

/// Runs `wait`, which waits for another process or thread, while the rest of the program goes on.
void let_others_run(FunctionRef<void()> wait);
/// Sets how it does that: Python has a lock to release.
void set_waiter(void (*waiter)(FunctionRef<void()>));

}  // namespace ascus
