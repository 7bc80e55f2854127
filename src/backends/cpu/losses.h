#pragma once

#include "core/backend.h"
#include "ops/losses.h"

namespace ascus::cpu {

KernelPtr lower(const SmoothL1& composite, Lowering& lowering);

}  // namespace ascus::cpu
