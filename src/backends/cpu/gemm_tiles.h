#pragma once

#include "backends/cpu/gemm.h"

// What the blocked product needs from the vector code, besides that in gemm.h.

namespace ascus::cpu {

/// A product as inner products, for `a` with contiguous rows and `b` with contiguous columns. Nothing is
/// packed, so it suits a few rows or a few columns.
void multiply_by_inner_products(GemmSize size, Matrix a, Matrix b, Target c);

}  // namespace ascus::cpu
