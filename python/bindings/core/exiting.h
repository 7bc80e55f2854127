#pragma once

#include "core/function_ref.h"

namespace ascus::python {

/// Runs kernels while other Python threads go on.
void compute_without_gil(FunctionRef<void()> launch);

/// Makes the process's exit wait a while for the daemon threads that are in there, since it destroys what
/// kernels use.
void await_kernels_at_exit();

}  // namespace ascus::python
