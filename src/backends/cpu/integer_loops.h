#pragma once

#include "core/backend.h"
#include "kernel/fused.h"

namespace ascus::cpu {

using PairLoop = void (*)(const std::byte* a, const std::byte* b, std::byte* out, std::int64_t count);

/// A loop at the elements' own width, for a kernel that is one instruction on bools or integers, which the
/// tile interpreter would widen and narrow again. Null for any other. The output's strides must be set.
KernelPtr lower_integer_loop(const Fused& kernel, const Lowering& lowering);

}  // namespace ascus::cpu
