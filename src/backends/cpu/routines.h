#pragma once

#include "core/backend.h"
#include "ops/special_family.h"

namespace ascus::cpu {

KernelPtr lower(const RoutineCall& primitive, Lowering& lowering);

}  // namespace ascus::cpu
