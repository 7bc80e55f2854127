#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "backends/cpu/lapack_calls.h"
#include "backends/cpu/linalg.h"
#include "ops/spectral.h"

namespace ascus::cpu {
namespace {

using Complex = std::complex<double>;

/// A row-major square matrix.
template <class T>
struct Square {
  explicit Square(lapack_int side, double diagonal = 0) : n(side), values(std::int64_t{side} * side) {
    for (std::int64_t i = 0; i < n; ++i) at(i, i) = diagonal;
  }

  T& at(std::int64_t row, std::int64_t column) { return values[row * n + column]; }

  Square plus(const Square& other, double scale) const {
    Square sum = *this;
    for (std::size_t i = 0; i < values.size(); ++i) sum.values[i] += scale * other.values[i];
    return sum;
  }

  Square times(const Square& right, CBLAS_TRANSPOSE of_right = CblasNoTrans) const {
    Square product(n);
    const T one = 1;
    const T zero = 0;
    routine_for<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasRowMajor, CblasNoTrans, of_right, n, n, n, blas_scalar(one), values.data(), n,
        right.values.data(), n, blas_scalar(zero), product.values.data(), n);
    return product;
  }

  /// The largest sum of magnitudes in a row.
  double norm() const {
    double largest = 0;
    for (std::int64_t row = 0; row < n; ++row) {
      double total = 0;
      for (std::int64_t column = 0; column < n; ++column) total += std::abs(values[row * n + column]);
      largest = std::max(largest, total);
    }
    return largest;
  }

  lapack_int n;
  std::vector<T> values;
};

/// Halves the matrix until its norm is below 2, where the Padé approximant of degree 9 is exact to rounding,
/// and squares that as often.
template <class T>
Square<T> exponential(const Square<T>& a) {
  constexpr int kDegree = 9;
  const int halvings = std::ilogb(std::clamp(a.norm(), 1.0, std::numeric_limits<double>::max()));
  const Square<T> x = Square<T>(a.n).plus(a, std::ldexp(1.0, -halvings));
  const Square<T> x2 = x.times(x);
  double coefficient = 1;
  const auto next_coefficient = [&](int k) {
    return coefficient *= (kDegree + 1.0 - k) / (k * (2 * kDegree + 1 - k));
  };
  Square<T> even(a.n, 1);
  Square<T> odd(a.n, next_coefficient(1));
  Square<T> power = x2;
  for (int k = 2; k < kDegree; k += 2) {
    if (k > 2) power = power.times(x2);
    even = even.plus(power, next_coefficient(k));
    odd = odd.plus(power, next_coefficient(k + 1));
  }
  odd = odd.times(x);
  Square<T> result = even.plus(odd, 1);
  solve_in_place(even.plus(odd, -1).values.data(), result.values.data(), a.n, a.n);
  for (int i = 0; i < halvings; ++i) result = result.times(result);
  return result;
}

/// Replaces an upper triangular matrix by its principal square root.
void take_root(Square<Complex>& t) {
  for (std::int64_t j = 0; j < t.n; ++j) {
    t.at(j, j) = std::sqrt(t.at(j, j));
    for (std::int64_t i = j; i-- > 0;) {
      for (std::int64_t k = i + 1; k < j; ++k) t.at(i, j) -= t.at(i, k) * t.at(k, j);
      t.at(i, j) /= t.at(i, i) + t.at(j, j);
    }
  }
}

/// Takes roots of the Schur form `t` until it is near the identity, where the series of
/// `log(t) = 2 atanh((t - 1) / (t + 1))` is short. A singular matrix never comes near, and has no logarithm.
Square<Complex> logarithm(Square<Complex> t) {
  constexpr int kMostRoots = 1000;
  constexpr int kTerms = 10;
  const lapack_int n = t.n;
  Square<Complex> basis(n);
  std::vector<Complex> eigenvalues(n);
  lapack_int sorted = 0;
  require_convergence(LAPACKE_zgees(LAPACK_ROW_MAJOR, 'V', 'N', nullptr, n, t.values.data(), n, &sorted,
                                    eigenvalues.data(), basis.values.data(), n),
                      "matrix_log");
  if (std::ranges::count(eigenvalues, Complex{}) > 0) {
    std::ranges::fill(t.values, Complex{std::nan(""), std::nan("")});
    return t;
  }
  const Square<Complex> one(n, 1);
  int roots = 0;
  for (; roots < kMostRoots && t.plus(one, -1).norm() > 0.25; ++roots) take_root(t);
  Square<Complex> power = t.plus(one, -1);
  solve_triangle_in_place(t.plus(one, 1).values.data(), power.values.data(), n, n, false, false);
  const Square<Complex> step = power.times(power);
  Square<Complex> series(n);
  for (int k = 0; k < kTerms; ++k) {
    series = series.plus(power, std::ldexp(2.0 / (2 * k + 1), roots));
    power = power.times(step);
  }
  return basis.times(series).times(basis, CblasConjTrans);
}

template <class T, auto Function>
MatrixRoutine routine(lapack_int n) {
  return [n](std::byte* const* at) {
    Square<T> a(n);
    std::copy_n(reinterpret_cast<const T*>(at[0]), a.values.size(), a.values.begin());
    std::ranges::copy(Function(a).values, reinterpret_cast<T*>(at[1]));
  };
}

}  // namespace

MatrixRoutine matrix_function_routine(const MatrixFunction& primitive, const Type& matrix) {
  const auto n = static_cast<lapack_int>(matrix.shape[0]);
  if (primitive.logarithm) return routine<Complex, logarithm>(n);
  return is_complex(matrix.dtype) ? routine<Complex, exponential<Complex>>(n)
                                  : routine<double, exponential<double>>(n);
}

}  // namespace ascus::cpu
