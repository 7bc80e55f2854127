#pragma once

#include <complex>
#include <string_view>
#include <tuple>
#include <type_traits>

// LAPACKE takes its complex types from these macros.
// NOLINTBEGIN(readability-identifier-naming)
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <cblas.h>
#include <lapacke.h>

#include "core/element.h"
#include "core/error.h"
#include "core/small_vector.h"

// Calls to LAPACK and BLAS that are written once for their four types.
namespace ascus::cpu {

template <class T>
using RealOf = decltype(std::real(T{}));

/// Of the routines for float, double and their complex types, in that order, the one for `T`.
template <class T, class... Routines>
constexpr auto routine_for(Routines... routines) {
  return std::get<(kIsComplex<T> ? 2 : 0) + (std::is_same_v<RealOf<T>, double> ? 1 : 0)>(
      std::tuple{routines...});
}

/// Whether the routine succeeded; what a failure means differs from one to the next.
inline bool succeeded(lapack_int status) {
  if (status == LAPACK_WORK_MEMORY_ERROR || status == LAPACK_TRANSPOSE_MEMORY_ERROR)
    throw MemoryError("there is not enough memory to factor the matrix");
  return status == 0;
}

inline void require_convergence(lapack_int status, std::string_view op) {
  if (!succeeded(status)) throw RuntimeError("{}: the iteration did not converge", op);
}

/// A number as the BLAS routines for `T` take it.
template <class T>
auto blas_scalar(const T& value) {
  if constexpr (kIsComplex<T>) {
    return &value;
  } else {
    return value;
  }
}

/// Overwrites the row-major `b` [n, columns] with the solution of `a x = b`. False if `a`, which is
/// overwritten too, is singular.
template <class T>
bool solve_in_place(T* a, T* b, lapack_int n, lapack_int columns) {
  SmallVector<lapack_int, 32> pivots(n);
  const auto gesv =
      routine_for<T>(LAPACKE_sgesv_work, LAPACKE_dgesv_work, LAPACKE_cgesv_work, LAPACKE_zgesv_work);
  return succeeded(gesv(LAPACK_ROW_MAJOR, n, columns, a, n, pivots.data(), b, columns));
}

/// The same from one triangle of `a`, which is left as it is.
template <class T>
void solve_triangle_in_place(const T* a, T* b, lapack_int n, lapack_int columns, bool lower, bool unit) {
  const T one = 1;
  routine_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
      CblasRowMajor, CblasLeft, lower ? CblasLower : CblasUpper, CblasNoTrans,
      unit ? CblasUnit : CblasNonUnit, n, columns, blas_scalar(one), a, n, b, columns);
}

}  // namespace ascus::cpu
