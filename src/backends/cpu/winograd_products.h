#pragma once

#include <span>

#include "backends/cpu/gemm.h"

namespace ascus::cpu::winograd {

/// The operands of the product that comes next.
struct Upcoming {
  std::span<const float> left;
  std::span<const float> right;
};

/// One point's product, on the calling thread. It is too short for the processor to notice its streams, so it
/// fetches the next one's operands as it goes. The rows or the columns of `a` are contiguous.
void multiply_point(GemmSize size, Matrix a, Panels b, Target c, const Upcoming& upcoming);

}  // namespace ascus::cpu::winograd
