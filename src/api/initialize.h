#pragma once

namespace ascus {

/// Puts evaluation on the CPU at the bottom of the interpreter stack. Call it before any op.
void initialize();

}  // namespace ascus
