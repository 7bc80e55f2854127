#pragma once

#include "core/backend.h"
#include "ops/interpolation.h"
#include "ops/suppression.h"

namespace ascus::cpu {

KernelPtr lower(const Interpolate& primitive, Lowering& lowering);
KernelPtr lower(const Suppress& primitive, Lowering& lowering);

}  // namespace ascus::cpu
