#pragma once

#include "core/primitive.h"

namespace ascus {

/// The bottom of the interpreter stack: runs one primitive on concrete tensors. The kernel for each
/// signature is kept, and a composite that the back end declines is compiled like any graph.
Tensors evaluate(const Primitive& primitive, Inputs inputs);

}  // namespace ascus
