#include <cublasLt.h>

#include <algorithm>
#include <numeric>

#include "backends/gpu/cuda/api.h"
#include "backends/gpu/cuda/libraries.h"
#include "backends/gpu/cuda/library_kernels.h"

// cuBLAS's matrices are column-major, so it computes the result's transpose, from the right operand's times
// the left's. A bias along our columns is then along its rows, where it wants one.

namespace ascus::gpu::cuda {
namespace {

/// What NVIDIA recommends for Hopper; earlier devices use less of it.
constexpr std::uint64_t kLargestWorkspace = 32 << 20;
/// The most matrices in one call, which is the height of a grid.
constexpr std::int64_t kLargestBatch = 65535;

struct Blas {
  static void check(cublasStatus_t status, const char* function) {
    if (status == CUBLAS_STATUS_ALLOC_FAILED) throw MemoryError("cuBLASLt: {} is out of memory", function);
    if (status != CUBLAS_STATUS_SUCCESS)
      throw RuntimeError("cuBLASLt: {} failed with the status {}", function, static_cast<int>(status));
  }

  Blas() {
    api();
    cublasLtCreate(&handle);
  }

  SharedLibrary library = load_library("cublasLt");
  ASCUS_IMPORT(cublasLtCreate);
  ASCUS_IMPORT(cublasLtMatmulDescCreate);
  ASCUS_IMPORT(cublasLtMatmulDescSetAttribute);
  ASCUS_IMPORT(cublasLtMatmulDescDestroy);
  ASCUS_IMPORT(cublasLtMatrixLayoutCreate);
  ASCUS_IMPORT(cublasLtMatrixLayoutSetAttribute);
  ASCUS_IMPORT(cublasLtMatrixLayoutDestroy);
  ASCUS_IMPORT(cublasLtMatmulPreferenceCreate);
  ASCUS_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  ASCUS_IMPORT(cublasLtMatmulPreferenceDestroy);
  ASCUS_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  ASCUS_IMPORT(cublasLtMatmul);
  cublasLtHandle_t handle = nullptr;
};

const Blas& blas() { return *if_installed<Blas>(); }

std::optional<cudaDataType_t> type_of(DType dtype) {
  // clang-format off
  switch (dtype) {
    case DType::Float16: return CUDA_R_16F;
    case DType::BFloat16: return CUDA_R_16BF;
    case DType::Float32: return CUDA_R_32F;
    case DType::Float64: return CUDA_R_64F;
    default: return std::nullopt;
  }
  // clang-format on
}

auto layout_of(const Product& product, const Matrices& matrices, std::int64_t rows, std::int64_t columns) {
  if (matrices.is_transposed) std::swap(rows, columns);
  auto layout = make_descriptor<cublasLtMatrixLayout_t>(
      blas().cublasLtMatrixLayoutCreate, blas().cublasLtMatrixLayoutDestroy, type_of(product.dtype).value(),
      columns, rows, matrices.pitch);
  const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    blas().cublasLtMatrixLayoutSetAttribute(layout.get(), attribute, &value, sizeof(value));
  };
  if (product.batch > 1) {
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(product.batch));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrices.batch_stride);
  }
  return layout;
}

std::int64_t bytes_of(const Product& product, const Matrices& matrices, std::int64_t rows,
                      std::int64_t columns) {
  if (matrices.is_transposed) std::swap(rows, columns);
  return ((product.batch - 1) * matrices.batch_stride + (rows - 1) * matrices.pitch + columns) *
         itemsize(product.dtype);
}

auto operation_of(const Product& product, const Settings& settings) {
  const bool is_double = product.dtype == DType::Float64;
  cublasComputeType_t sums = is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  if (product.dtype == DType::Float32 && settings.matmul_allows_tf32) sums = CUBLAS_COMPUTE_32F_FAST_TF32;
  auto operation =
      make_descriptor<cublasLtMatmulDesc_t>(blas().cublasLtMatmulDescCreate, blas().cublasLtMatmulDescDestroy,
                                            sums, is_double ? CUDA_R_64F : CUDA_R_32F);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, std::int32_t value) {
    blas().cublasLtMatmulDescSetAttribute(operation.get(), attribute, &value, sizeof(value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, product.right.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLASLT_MATMUL_DESC_TRANSB, product.left.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  if (product.has_bias) set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  return operation;
}

auto preference_of(const Product& product) {
  auto preference = make_descriptor<cublasLtMatmulPreference_t>(blas().cublasLtMatmulPreferenceCreate,
                                                                blas().cublasLtMatmulPreferenceDestroy);
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    blas().cublasLtMatmulPreferenceSetAttribute(preference.get(), attribute, &value, sizeof(value));
  };
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kLargestWorkspace);
  // The other ways to join the parts of a long sum round them to halves first.
  set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  const auto alignment = [&](const Matrices& matrices) {
    const std::int64_t step = product.batch > 1 ? matrices.batch_stride * itemsize(product.dtype) : 0;
    return static_cast<std::uint32_t>(std::gcd(step, kOperandAlignment));
  };
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(product.right));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(product.left));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(product.result));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(product.result));
  return preference;
}

}  // namespace

KernelPtr multiply_by_cublas(const Product& product, const Settings& settings) {
  const std::int64_t longest = std::max({product.rows, product.columns, product.depth, product.left.pitch,
                                         product.right.pitch, product.result.pitch});
  if (!type_of(product.dtype) || product.batch > kLargestBatch ||
      longest > std::numeric_limits<std::int32_t>::max() || if_installed<Blas>() == nullptr) {
    return nullptr;
  }
  api();
  const auto operation = operation_of(product, settings);
  const auto first = layout_of(product, product.right, product.depth, product.columns);
  const auto second = layout_of(product, product.left, product.rows, product.depth);
  const auto result = layout_of(product, product.result, product.rows, product.columns);
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  const cublasStatus_t status = blas().cublasLtMatmulAlgoGetHeuristic.unchecked(
      blas().handle, operation.get(), first.get(), second.get(), result.get(), result.get(),
      preference_of(product).get(), 1, &best, &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return nullptr;
  Blas::check(status, "cublasLtMatmulAlgoGetHeuristic");
  if (found == 0 || best.state != CUBLAS_STATUS_SUCCESS) return nullptr;

  std::vector inputs{bytes_of(product, product.left, product.rows, product.depth),
                     bytes_of(product, product.right, product.depth, product.columns)};
  if (product.has_bias) inputs.push_back(product.columns * itemsize(product.dtype));
  const auto call = [=](CUstream stream, std::byte* const* operands, std::byte* workspace) {
    if (product.has_bias) {
      blas().cublasLtMatmulDescSetAttribute(operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, &operands[2],
                                            sizeof(std::byte*));
    }
    std::byte* const output = operands[product.has_bias ? 3 : 2];
    const auto scaled_by = [&](auto one, auto zero) {
      blas().cublasLtMatmul(blas().handle, operation.get(), &one, operands[1], first.get(), operands[0],
                            second.get(), &zero, output, result.get(), output, result.get(), &best.algo,
                            workspace, best.workspaceSize, stream);
    };
    product.dtype == DType::Float64 ? scaled_by(1.0, 0.0) : scaled_by(1.0F, 0.0F);
  };
  return library_kernel(call, std::move(inputs),
                        {bytes_of(product, product.result, product.rows, product.columns)},
                        static_cast<std::int64_t>(best.workspaceSize));
}

}  // namespace ascus::gpu::cuda
