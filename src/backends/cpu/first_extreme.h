#pragma once

#include "core/backend.h"
#include "ops/first_extreme.h"

namespace ascus::cpu {

KernelPtr lower(const FirstExtreme& primitive, Lowering& lowering);

}  // namespace ascus::cpu
