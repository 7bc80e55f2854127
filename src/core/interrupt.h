#pragma once

namespace ascus {

/// Throws if the user has asked to stop. Loops that may never end call it at every turn; it is cheap.
void check_interrupt();
/// Sets what `check_interrupt` asks, a few times a second at most.
void set_interrupt_check(void (*check)());

}  // namespace ascus
