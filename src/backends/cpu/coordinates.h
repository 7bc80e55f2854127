#pragma once

#include "core/backend.h"
#include "ops/coordinates.h"

namespace ascus::cpu {

KernelPtr lower(const FlatPositions& primitive, Lowering& lowering);
KernelPtr lower(const SparseProduct& primitive, Lowering& lowering);
KernelPtr lower(const SampledProduct& primitive, Lowering& lowering);

}  // namespace ascus::cpu
