#pragma once

namespace ascus::cpu {

/// Keeps kernels to the instruction set that ASCUS_SIMD names, if it is set, and lesser ones. It must
/// precede their first use.
void limit_vector_target();

}  // namespace ascus::cpu
