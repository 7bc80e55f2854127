#pragma once

#include <cstdint>

namespace ascus::cpu {

/// A matrix as BLAS takes it: rows that are `pitch` apart or, if `transposed`, columns.
struct MatrixLayout {
  bool transposed = false;
  std::int64_t pitch = 0;
};

/// c[m, n] = a[m, k] b[k, n], with c row-major and gapless.
struct Gemm {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  MatrixLayout a;
  MatrixLayout b;
};

}  // namespace ascus::cpu
