#pragma once

#include "core/function_ref.h"
#include "core/primitive.h"

namespace ascus {

/// The bottom of the interpreter stack: runs one primitive on concrete tensors. The kernel for each
/// signature is kept, and a composite that the back end declines is compiled like any graph.
Tensors evaluate(const Primitive& primitive, Inputs inputs);

/// Runs `operation`, which applies one elementwise primitive that cannot fail, with `target` as its first
/// operand and no other in the same memory. Where the kernel allows, the result overwrites `target` and is
/// it.
Tensor evaluate_over(const Tensor& target, FunctionRef<Tensor()> operation);

}  // namespace ascus
