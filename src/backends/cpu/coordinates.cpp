#include "backends/cpu/coordinates.h"

#include <algorithm>
#include <array>
#include <complex>
#include <numeric>
#include <span>

#include "backends/cpu/kernels.h"
#include "core/error.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

[[noreturn, gnu::noinline]] void refuse(std::int64_t index, std::int64_t size, std::int64_t axis) {
  throw IndexError("index {} is out of range for axis {}, which has size {}", index, axis, size);
}

std::int64_t in_range(std::int64_t index, std::int64_t size, std::int64_t axis,
                      bool allows_negative = false) {
  if (index >= size || index < (allows_negative ? -size : 0)) refuse(index, size, axis);
  return index < 0 ? index + size : index;
}

void ravel_points(const std::int64_t* coordinates, std::int64_t count, std::span<const std::int64_t> shape,
                  bool wraps, std::int64_t* __restrict positions) {
  for (std::int64_t i = 0; i < count; ++i) {
    std::int64_t position = 0;
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      position = position * shape[axis] + in_range(*coordinates++, shape[axis], axis, wraps);
    }
    positions[i] = position;
  }
}

/// The sizes of a sparse matrix, and the width of the dense ones that it meets.
struct Extents {
  std::int64_t entries;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t width;
};

/// Integers are unsigned here, so that they wrap.
template <class Make>
KernelPtr in_dtype(DType dtype, const Make& make) {
  if (dtype == DType::Float32) return make(float{});
  if (dtype == DType::Float64) return make(double{});
  return dtype == DType::Complex128 ? make(std::complex<double>{}) : make(std::uint64_t{});
}

/// Computes rows [first, last) of the result.
template <class T>
void accumulate_rows(const Extents& size, std::byte* const* operands, std::int64_t first, std::int64_t last) {
  const std::int64_t width = size.width;
  T* const result = elements<T>(operands[4]);
  std::fill(result + first * width, result + last * width, T{});
  for (std::int64_t entry = 0; entry < size.entries; ++entry) {
    const std::int64_t row = in_range(elements<std::int64_t>(operands[0])[entry], size.rows, 0);
    if (row < first || row >= last) continue;
    const std::int64_t column = in_range(elements<std::int64_t>(operands[1])[entry], size.columns, 1);
    const T value = elements<T>(operands[2])[entry];
    const T* const from = elements<T>(operands[3]) + column * width;
    T* const to = result + row * width;
    for (std::int64_t i = 0; i < width; ++i) to[i] += value * from[i];
  }
}

/// Several totals, which the compiler can keep in one vector.
template <class T>
T inner_product(const T* a, const T* b, std::int64_t width) {
  constexpr std::int64_t kLanes = 8;
  std::array<T, kLanes> totals{};
  std::int64_t i = 0;
  for (; i + kLanes <= width; i += kLanes) {
    for (std::int64_t lane = 0; lane < kLanes; ++lane) totals[lane] += a[i + lane] * b[i + lane];
  }
  return std::inner_product(a + i, a + width, b + i, std::accumulate(totals.begin(), totals.end(), T{}));
}

}  // namespace

KernelPtr lower(const FlatPositions& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const std::int64_t count = element_count(lowering.outputs[0].type.shape);
  return make_kernel([count, shape = Ints(primitive.shape), wraps = primitive.allows_negative](
                         std::byte* const* operands, std::byte* /*scratch*/) {
    const std::int64_t rank = std::ssize(shape);
    parallel_for(count, grain_for(rank + 1), [&](std::int64_t first, std::int64_t last) {
      ravel_points(elements<std::int64_t>(operands[0]) + first * rank, last - first,
                   {shape.begin(), shape.end()}, wraps, elements<std::int64_t>(operands[1]) + first);
    });
  });
}

KernelPtr lower(const SparseProduct& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& dense = lowering.inputs[3].type;
  const Extents size{lowering.inputs[0].type.shape[0], primitive.row_count, dense.shape[0], dense.shape[1]};
  return in_dtype(dense.dtype, [&]<class T>(T /*example*/) {
    return make_kernel([size](std::byte* const* operands, std::byte* /*scratch*/) {
      // A thread reads every entry and keeps those of its own rows, so no sum depends on the thread count.
      // That pays only where an entry costs much more than reading it.
      const bool is_heavy = size.width >= 16 && size.entries > grain_for(size.width);
      parallel_for(size.rows, is_heavy ? 1 : size.rows + 1, [&](std::int64_t first, std::int64_t last) {
        accumulate_rows<T>(size, operands, first, last);
      });
    });
  });
}

KernelPtr lower(const SampledProduct& /*primitive*/, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& a = lowering.inputs[2].type;
  const Extents size{lowering.inputs[0].type.shape[0], a.shape[0], lowering.inputs[3].type.shape[0],
                     a.shape[1]};
  return in_dtype(a.dtype, [&]<class T>(T /*example*/) {
    return make_kernel([size](std::byte* const* operands, std::byte* /*scratch*/) {
      parallel_for(size.entries, grain_for(size.width + 4), [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t entry = first; entry < last; ++entry) {
          const std::int64_t row = in_range(elements<std::int64_t>(operands[0])[entry], size.rows, 0);
          const std::int64_t column = in_range(elements<std::int64_t>(operands[1])[entry], size.columns, 1);
          elements<T>(operands[4])[entry] =
              inner_product(elements<T>(operands[2]) + row * size.width,
                            elements<T>(operands[3]) + column * size.width, size.width);
        }
      });
    });
  });
}

}  // namespace ascus::cpu
