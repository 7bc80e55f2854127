#include <algorithm>
#include <array>

#include "backends/cpu/instructions.h"
#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"
#include "kernel/lines.h"

namespace ascus::cpu {
namespace {

/// How many neighbouring lines advance together, so that memory is read in order.
constexpr std::int64_t kBundle = 256;

/// Totals are kept in the widest type of their kind, so a long sum of floats does not stall.
template <class T, bool HasFactors>
void recur(const T* terms, const T* factors, T* results, std::int64_t length, std::int64_t step,
           std::int64_t width) {
  using Total = AccumulatorOf<LaneOf<T>>;
  const auto next = [&](Total total, std::int64_t at) {
    if constexpr (HasFactors) total = combine<Opcode::Multiply, Total>(total, factors[at]);
    return combine<Opcode::Add, Total>(total, terms[at]);
  };
  std::copy_n(terms, width, results);
  if (width == 1) {
    Total total = terms[0];
    for (std::int64_t i = 1; i < length; ++i)
      results[i * step] = static_cast<T>(total = next(total, i * step));
    return;
  }
  std::array<Total, kBundle> totals;
  std::copy_n(terms, width, totals.begin());
  for (std::int64_t i = 1; i < length; ++i) {
    for (std::int64_t j = 0; j < width; ++j)
      results[i * step + j] = static_cast<T>(totals[j] = next(totals[j], i * step + j));
  }
}

template <class T>
KernelPtr recurrence(const Lines& lines, bool reverse, bool has_factors) {
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    const std::int64_t bundles = ceil_div(lines.run, kBundle);
    const std::int64_t grain = grain_for(lines.length * std::min(lines.run, kBundle));
    parallel_for(lines.planes * bundles, grain, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t task = first; task < last; ++task) {
        const std::int64_t column = task % bundles * kBundle;
        const std::int64_t start =
            (task / bundles * lines.length + (reverse ? lines.length - 1 : 0)) * lines.run + column;
        (has_factors ? recur<T, true> : recur<T, false>)(elements<T>(operands[0]) + start,
                                                         elements<T>(operands[1]) + start,
                                                         elements<T>(operands[has_factors ? 2 : 1]) + start,
                                                         lines.length, reverse ? -lines.run : lines.run,
                                                         std::min(kBundle, lines.run - column));
      }
    });
  });
}

}  // namespace

KernelPtr lower(const Recurrence& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& type = lowering.outputs[0].type;
  auto* make = recurrence<std::int64_t>;
  if (type.dtype == DType::Float32) make = recurrence<float>;
  if (type.dtype == DType::Float64) make = recurrence<double>;
  if (type.dtype == DType::Complex64) make = recurrence<std::complex<float>>;
  if (type.dtype == DType::Complex128) make = recurrence<std::complex<double>>;
  return make(Lines(type.shape, primitive.axis), primitive.reverse, lowering.inputs.size() == 2);
}

}  // namespace ascus::cpu
