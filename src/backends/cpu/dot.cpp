#include <cblas.h>

#include <complex>
#include <limits>
#include <optional>

#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/gemm.h"
#include "backends/cpu/kernels.h"
#include "core/error.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// c[m, n] = a[m, k] b[k, n], with c row-major and gapless.
struct Gemm {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  MatrixLayout a;
  MatrixLayout b;
};

MatrixLayout require_matrix(Operand& operand) {
  if (const std::optional<MatrixLayout> layout = as_matrix(operand)) return *layout;
  operand.strides = contiguous_strides(operand.type.shape);
  return {false, operand.type.shape.back()};
}

Matrix matrix(const float* data, const MatrixLayout& layout) {
  return layout.transposed ? Matrix{data, 1, layout.pitch} : Matrix{data, layout.pitch, 1};
}

void multiply(const Gemm& gemm, const float* a, const float* b, float* c) {
  cpu::multiply({gemm.m, gemm.n, gemm.k}, matrix(a, gemm.a), matrix(b, gemm.b), {c, gemm.n});
}

/// Up to this many multiplications take less time than choosing a kernel for them would.
constexpr std::int64_t kTinyProduct = 128;

template <class T>
void multiply_rows(const Gemm& gemm, std::int64_t first, std::int64_t last, const T* a, const T* b, T* c) {
  const auto [a_row, a_depth] = gemm.a.transposed ? std::pair(1L, gemm.a.pitch) : std::pair(gemm.a.pitch, 1L);
  const auto [b_depth, b_column] =
      gemm.b.transposed ? std::pair(1L, gemm.b.pitch) : std::pair(gemm.b.pitch, 1L);
  for (std::int64_t i = first; i < last; ++i) {
    for (std::int64_t j = 0; j < gemm.n; ++j) {
      T total = 0;
#pragma GCC unroll 1
      for (std::int64_t p = 0; p < gemm.k; ++p)
        total += a[i * a_row + p * a_depth] * b[p * b_depth + j * b_column];
      c[i * gemm.n + j] = total;
    }
  }
}

/// Unsigned, so that overflow wraps.
void multiply(const Gemm& gemm, const std::uint64_t* a, const std::uint64_t* b, std::uint64_t* c) {
  parallel_for(gemm.m, grain_for(gemm.n * gemm.k),
               [&](std::int64_t first, std::int64_t last) { multiply_rows(gemm, first, last, a, b, c); });
}

template <class T>
void multiply(const Gemm& gemm, const T* a, const T* b, T* c) {
  const auto size = [](std::int64_t value) {
    if (value > std::numeric_limits<blasint>::max())
      throw ValueError("matmul: a size of {} is more than BLAS takes", value);
    return static_cast<blasint>(value);
  };
  const auto call = [&](auto routine, auto one, auto zero) {
    routine(CblasRowMajor, gemm.a.transposed ? CblasTrans : CblasNoTrans,
            gemm.b.transposed ? CblasTrans : CblasNoTrans, size(gemm.m), size(gemm.n), size(gemm.k), one, a,
            size(gemm.a.pitch), b, size(gemm.b.pitch), zero, c, size(gemm.n));
  };
  const T one = 1;
  const T zero = 0;
  if constexpr (std::is_same_v<T, double>) {
    call(cblas_dgemm, one, zero);
  } else {
    call(std::is_same_v<T, std::complex<float>> ? cblas_cgemm : cblas_zgemm, &one, &zero);
  }
}

template <class T>
KernelPtr batched(const Gemm& gemm, const Lowering& lowering) {
  const Shape& shape = lowering.outputs[0].type.shape;
  return make_kernel(
      [gemm, batch = shape.slice(0, shape.size() - 2), a_strides = lowering.inputs[0].strides,
       b_strides = lowering.inputs[1].strides](std::byte* const* operands, std::byte* /*scratch*/) {
        use_thread_pool();
        // With too few matrices to go round, threads are better spent inside each product.
        const std::int64_t count = element_count(batch);
        const std::int64_t grain =
            count < thread_count() ? count : grain_for(gemm.m * gemm.n * gemm.k / 16 + 256);
        balanced_for(count, grain, [&](std::int64_t first, std::int64_t last) {
          for (std::int64_t i = first; i < last; ++i) {
            const T* const a = elements<T>(operands[0]) + offset_of(i, batch, a_strides);
            const T* const b = elements<T>(operands[1]) + offset_of(i, batch, b_strides);
            T* const c = elements<T>(operands[2]) + i * gemm.m * gemm.n;
            if (gemm.m * gemm.n * gemm.k <= kTinyProduct) {
              multiply_rows(gemm, 0, gemm.m, a, b, c);
            } else {
              multiply(gemm, a, b, c);
            }
          }
        });
      });
}

}  // namespace

KernelPtr lower(const Dot& primitive, Lowering& lowering) {
  Operand& output = lowering.outputs[0];
  const Shape& shape = output.type.shape;
  if (output.type.dtype == DType::Float32 && shape.size() == 2)
    return lower_float_product(primitive, lowering);
  output.strides = contiguous_strides(shape);
  Gemm gemm{shape[shape.size() - 2], shape.back(), lowering.inputs[0].type.shape.back(),
            require_matrix(lowering.inputs[0]), require_matrix(lowering.inputs[1])};
  gemm.b.transposed = gemm.b.transposed != primitive.transposed;
  switch (output.type.dtype) {
    case DType::Float32:
      return batched<float>(gemm, lowering);
    case DType::Float64:
      return batched<double>(gemm, lowering);
    case DType::Complex64:
      return batched<std::complex<float>>(gemm, lowering);
    case DType::Complex128:
      return batched<std::complex<double>>(gemm, lowering);
    default:
      return batched<std::uint64_t>(gemm, lowering);
  }
}

}  // namespace ascus::cpu
