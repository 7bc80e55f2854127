#include "backends/cpu/linalg.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "backends/cpu/kernels.h"
#include "backends/cpu/lapack_calls.h"
#include "core/strides.h"
#include "core/threads.h"
#include "ops/assignment.h"
#include "ops/factor.h"
#include "ops/solve.h"
#include "ops/spectral.h"

namespace ascus::cpu {
namespace {

template <class T>
void fill_with_nan(T* values, std::int64_t count) {
  std::fill_n(values, count, std::numeric_limits<T>::quiet_NaN());
}

template <class T>
void fill_identity(T* values, std::int64_t n) {
  for (std::int64_t i = 0; i < n * n; ++i) values[i] = i % (n + 1) == 0 ? 1 : 0;
}

/// LAPACK on row-major matrices [m, n] of `T`. Each function takes the operands of its primitive.
template <class T>
struct Lapack {
  using Real = RealOf<T>;
  using Addresses = std::byte* const*;

  lapack_int m;
  lapack_int n;

  lapack_int k() const { return std::min(m, n); }
  std::int64_t size() const { return std::int64_t{m} * n; }
  /// LAPACK overwrites its matrix.
  std::vector<T> copy_of(std::byte* a) const { return {elements<T>(a), elements<T>(a) + size()}; }
  T* copy_into(std::byte* to, std::byte* a) const {
    std::copy_n(elements<T>(a), size(), elements<T>(to));
    return elements<T>(to);
  }

  void cholesky(Addresses at) const {
    T* l = copy_into(at[1], at[0]);
    for (std::int64_t i = 0; i < n; ++i) std::fill(l + i * n + i + 1, l + (i + 1) * n, T{});
    // Read by columns, the lower triangle is the upper one of the conjugate, whose factor is l transposed.
    const auto potrf =
        routine_for<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work);
    if (const lapack_int status = potrf(LAPACK_COL_MAJOR, 'U', n, l, n); status != 0)
      throw RuntimeError("cholesky: the matrix is not positive definite: its first {} rows show it", status);
  }

  void lu(Addresses at) const {
    auto* pivots = elements<lapack_int>(at[2]);
    const auto getrf =
        routine_for<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work);
    // A singular matrix has factors too.
    succeeded(getrf(LAPACK_ROW_MAJOR, m, n, copy_into(at[1], at[0]), n, pivots));
    for (lapack_int i = 0; i < k(); ++i) pivots[i] = std::clamp(pivots[i] - 1, i, m - 1);
  }

  void reflect(T* a, T* scales) const {
    const auto geqrf = routine_for<T>(LAPACKE_sgeqrf, LAPACKE_dgeqrf, LAPACKE_cgeqrf, LAPACKE_zgeqrf);
    succeeded(geqrf(LAPACK_ROW_MAJOR, m, n, a, n, scales));
  }

  void householder_qr(Addresses at) const { reflect(copy_into(at[1], at[0]), elements<T>(at[2])); }

  void qr(Addresses at) const {
    std::vector<T> a = copy_of(at[0]);
    std::vector<T> scales(k());
    reflect(a.data(), scales.data());
    T* q = elements<T>(at[1]);
    for (std::int64_t i = 0; i < m; ++i) std::copy_n(a.data() + i * n, k(), q + i * k());
    for (std::int64_t i = 0; i < std::int64_t{k()} * n; ++i)
      elements<T>(at[2])[i] = i % n < i / n ? T{} : a[i];
    const auto orgqr = routine_for<T>(LAPACKE_sorgqr, LAPACKE_dorgqr, LAPACKE_cungqr, LAPACKE_zungqr);
    succeeded(orgqr(LAPACK_ROW_MAJOR, m, k(), k(), q, k(), scales.data()));
  }

  void svd(Addresses at, SingularVectors vectors) const {
    const bool full = vectors == SingularVectors::Full;
    const bool none = vectors == SingularVectors::Omitted;
    T* u = none ? nullptr : elements<T>(at[2]);
    T* vh = none ? nullptr : elements<T>(at[3]);
    if (size() == 0) {
      fill_identity(u, m);
      fill_identity(vh, n);
      return;
    }
    const char job = full ? 'A' : 'S';
    const auto gesdd = routine_for<T>(LAPACKE_sgesdd, LAPACKE_dgesdd, LAPACKE_cgesdd, LAPACKE_zgesdd);
    require_convergence(gesdd(LAPACK_ROW_MAJOR, none ? 'N' : job, m, n, copy_of(at[0]).data(), n,
                              elements<Real>(at[1]), u, full ? m : k(), vh, n),
                        "svd");
  }

  void eigh(Addresses at, bool vectors) const {
    std::vector<T> a = copy_of(at[0]);
    const auto heevd = routine_for<T>(LAPACKE_ssyevd, LAPACKE_dsyevd, LAPACKE_cheevd, LAPACKE_zheevd);
    require_convergence(
        heevd(LAPACK_ROW_MAJOR, vectors ? 'V' : 'N', 'L', n, a.data(), n, elements<Real>(at[1])), "eigh");
    if (vectors) std::copy_n(a.begin(), size(), elements<T>(at[2]));
  }

  void eig(Addresses at, bool vectors) const {
    std::vector<T> a = copy_of(at[0]);
    auto* values = elements<std::complex<Real>>(at[1]);
    auto* v = vectors ? elements<std::complex<Real>>(at[2]) : nullptr;
    const char job = vectors ? 'V' : 'N';
    const auto geev = routine_for<T>(LAPACKE_sgeev, LAPACKE_dgeev, LAPACKE_cgeev, LAPACKE_zgeev);
    if constexpr (kIsComplex<T>) {
      require_convergence(geev(LAPACK_ROW_MAJOR, 'N', job, n, a.data(), n, values, nullptr, n, v, n), "eig");
    } else {
      std::vector<T> real(n);
      std::vector<T> imaginary(n);
      std::vector<T> parts(vectors ? size() : 0);
      require_convergence(geev(LAPACK_ROW_MAJOR, 'N', job, n, a.data(), n, real.data(), imaginary.data(),
                               nullptr, n, parts.data(), n),
                          "eig");
      for (std::int64_t j = 0; j < n; ++j) values[j] = {real[j], imaginary[j]};
      // The vectors of a conjugate pair share two columns: their real part, then the first's imaginary part.
      for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
        v[i] = parts[i];
        if (imaginary[i % n] > 0) v[i] = {parts[i], parts[i + 1]};
        if (imaginary[i % n] < 0) v[i] = std::conj(v[i - 1]);
      }
    }
  }

  void solve(Addresses at, lapack_int columns, const std::string& caller) const {
    const std::int64_t count = std::int64_t{n} * columns;
    std::copy_n(elements<T>(at[1]), count, elements<T>(at[2]));
    if (solve_in_place(copy_of(at[0]).data(), elements<T>(at[2]), n, columns)) return;
    if (!caller.empty()) throw ValueError("{}: the matrix is singular, so it has no inverse", caller);
    fill_with_nan(elements<Real>(at[2]), count * (kIsComplex<T> ? 2 : 1));
  }

  void triangular_solve(Addresses at, lapack_int columns, bool lower, bool unit) const {
    std::copy_n(elements<T>(at[1]), std::int64_t{n} * columns, elements<T>(at[2]));
    solve_triangle_in_place(elements<T>(at[0]), elements<T>(at[2]), n, columns, lower, unit);
  }
};

lapack_int lapack_size(std::int64_t size) {
  if (size > std::numeric_limits<lapack_int>::max())
    throw ValueError("a matrix with a side of {} is too large to factor or solve", size);
  return static_cast<lapack_int>(size);
}

/// `items` are the types of the primitive's operands, without the batch axes.
template <class T>
MatrixRoutine lapack_routine(const MatrixPrimitive& primitive, const Types& items) {
  const Lapack<T> on{lapack_size(items[0].shape[0]), lapack_size(items[0].shape[1])};
  if (dynamic_cast<const Cholesky*>(&primitive) != nullptr) return [on](auto at) { on.cholesky(at); };
  if (dynamic_cast<const Lu*>(&primitive) != nullptr) return [on](auto at) { on.lu(at); };
  if (dynamic_cast<const Qr*>(&primitive) != nullptr) return [on](auto at) { on.qr(at); };
  if (dynamic_cast<const HouseholderQr*>(&primitive) != nullptr)
    return [on](auto at) { on.householder_qr(at); };
  if (const auto* svd = dynamic_cast<const Svd*>(&primitive))
    return [on, vectors = svd->vectors](auto at) { on.svd(at, vectors); };
  if (const auto* eig = dynamic_cast<const Eig*>(&primitive)) {
    return [on, hermitian = eig->hermitian, vectors = eig->vectors](auto at) {
      hermitian ? on.eigh(at, vectors) : on.eig(at, vectors);
    };
  }
  const lapack_int columns = lapack_size(items[1].shape[1]);
  if (const auto* solve = dynamic_cast<const Solve*>(&primitive))
    return [on, columns, caller = solve->caller](auto at) { on.solve(at, columns, caller); };
  const auto& triangle = dynamic_cast<const TriangularSolve&>(primitive);
  return [on, columns, lower = triangle.lower, unit = triangle.unit](auto at) {
    on.triangular_solve(at, columns, lower, unit);
  };
}

MatrixRoutine row_order_routine(std::int64_t pivot_count, std::int64_t rows) {
  return [=](std::byte* const* at) {
    auto* order = elements<std::int64_t>(at[1]);
    std::iota(order, order + rows, 0);
    for (std::int64_t i = 0; i < pivot_count; ++i) {
      const std::int64_t other = elements<std::int64_t>(at[0])[i];
      if (other < 0 || other >= rows) throw ValueError("lu: pivot {} names none of the {} rows", i, rows);
      std::swap(order[i], order[other]);
    }
  };
}

/// `routine`, except that a matrix with a NaN, or with an infinity unless `takes_infinity`, makes all results
/// NaN. LAPACK may loop for ever on such a matrix, or print a complaint.
template <class Real>
MatrixRoutine screened(MatrixRoutine routine, const Types& items, std::size_t input_count,
                       bool takes_infinity) {
  return [=, routine = std::move(routine)](std::byte* const* at) {
    const auto count_of = [&](std::size_t i) { return byte_count(items[i]) / std::int64_t{sizeof(Real)}; };
    const auto is_fit = [&](Real x) { return takes_infinity ? !std::isnan(x) : std::isfinite(x); };
    if (std::all_of(elements<Real>(at[0]), elements<Real>(at[0]) + count_of(0), is_fit)) {
      routine(at);
      return;
    }
    for (std::size_t i = input_count; i < items.size(); ++i) {
      if (is_inexact(items[i].dtype)) {
        fill_with_nan(elements<Real>(at[i]), count_of(i));
      } else {
        auto* pivots = elements<lapack_int>(at[i]);
        std::iota(pivots, pivots + static_cast<std::int64_t>(items[i].shape[0]), 0);
      }
    }
  };
}

MatrixRoutine routine_of(const MatrixPrimitive& primitive, const Types& items, std::size_t input_count) {
  const Type& matrix = items[0];
  if (dynamic_cast<const Assignment*>(&primitive) != nullptr) return assignment_routine(matrix);
  if (const auto* order = dynamic_cast<const RowOrder*>(&primitive))
    return row_order_routine(matrix.shape[1], order->count);
  auto* make = lapack_routine<float>;
  if (matrix.dtype == DType::Float64) make = lapack_routine<double>;
  if (matrix.dtype == DType::Complex64) make = lapack_routine<std::complex<float>>;
  if (matrix.dtype == DType::Complex128) make = lapack_routine<std::complex<double>>;
  const auto* function = dynamic_cast<const MatrixFunction*>(&primitive);
  MatrixRoutine routine =
      function != nullptr ? matrix_function_routine(*function, matrix) : make(primitive, items);
  if (dynamic_cast<const TriangularSolve*>(&primitive) != nullptr) return routine;
  const bool eliminates =
      dynamic_cast<const Lu*>(&primitive) != nullptr || dynamic_cast<const Solve*>(&primitive) != nullptr;
  auto* screen = real_type(matrix.dtype) == DType::Float32 ? screened<float> : screened<double>;
  return screen(std::move(routine), items, input_count, eliminates);
}

}  // namespace

KernelPtr lower(const MatrixPrimitive& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Shape& first = lowering.inputs[0].type.shape;
  const std::size_t batch_rank = first.size() - 2;
  Types items;
  Ints item_bytes;
  for (const Operands* group : {&lowering.inputs, &lowering.outputs}) {
    for (const Operand& operand : *group) {
      items.push_back({operand.type.dtype, operand.type.shape.slice(batch_rank, operand.type.shape.size())});
      item_bytes.push_back(byte_count(items.back()));
    }
  }
  const std::int64_t count = element_count(first.slice(0, batch_rank));
  const std::int64_t grain = grain_for(item_bytes[0] + 256);
  return make_kernel([=, routine = routine_of(primitive, items, lowering.inputs.size())](
                         std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
      SmallVector<std::byte*, 4> at(item_bytes.size());
      for (std::int64_t item = begin; item < end; ++item) {
        for (std::size_t i = 0; i < at.size(); ++i) at[i] = operands[i] + item * item_bytes[i];
        routine(at.data());
      }
    });
  });
}

}  // namespace ascus::cpu
