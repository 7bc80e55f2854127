#pragma once

#include "core/backend.h"
#include "ops/sampling.h"

namespace ascus::cpu {

KernelPtr lower(const Sample& primitive, Lowering& lowering);

/// The quantile `u` of a standard normal restricted to [low, high].
double restricted_quantile(double u, double low, double high);

}  // namespace ascus::cpu
