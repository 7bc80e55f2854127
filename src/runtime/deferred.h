#pragma once

#include "core/backend.h"

namespace ascus {

/// Runs a composite's decomposition on concrete operands, outside every transform.
Tensors run_decomposition(const Composite& composite, Inputs inputs);

/// The kernel that does so from inside an executable, with the contract of `Backend::lower`.
KernelPtr lower_deferred(const Composite& composite, Lowering& lowering);

}  // namespace ascus
