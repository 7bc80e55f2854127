#pragma once

#include "core/backend.h"
#include "ops/alignment.h"

namespace ascus::cpu {

KernelPtr lower(const PathSums& primitive, Lowering& lowering);
KernelPtr lower(const EditDistance& primitive, Lowering& lowering);

}  // namespace ascus::cpu
