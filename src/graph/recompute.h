#pragma once

#include "core/function_ref.h"
#include "core/tensor.h"

namespace ascus {

/// The results of `body`, of which no tape keeps anything but what it read from outside: the backward pass
/// computes the rest again. Only the primitives are repeated, so random draws and writes to state happen
/// once. Gradients pass through the results alone.
Tensors recompute(FunctionRef<Tensors()> body);

}  // namespace ascus
