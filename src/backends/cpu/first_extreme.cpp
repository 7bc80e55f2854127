#include "backends/cpu/first_extreme.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "backends/cpu/kernels.h"
#include "core/element.h"
#include "core/strides.h"
#include "core/threads.h"
#include "kernel/lines.h"

namespace ascus::cpu {
namespace {

/// How many neighbouring lines advance together, so that memory is read in order.
constexpr std::int64_t kBundle = 256;

/// The first NaN beats every number, and is never beaten.
template <bool Largest, class T>
bool beats(T value, T best) {
  return !(Largest ? value <= best : value >= best) && !std::isnan(best);
}

template <bool Largest, class T>
std::int64_t find_in_row(const T* values, std::int64_t length) {
  constexpr std::int64_t kBlock = 16;
  std::int64_t position = 0;
  for (std::int64_t start = 0; start < length && !std::isnan(values[position]); start += kBlock) {
    T best = values[position];
    if (start + kBlock <= length) {
      // Most blocks hold nothing better, which a loop without branches finds out many elements at a time.
      int worse = 0;
#pragma GCC unroll 1
      for (std::int64_t i = 0; i < kBlock; ++i)
        worse += static_cast<int>(Largest ? values[start + i] <= best : values[start + i] >= best);
      if (worse == kBlock) continue;
    }
    for (std::int64_t i = start; i < std::min(start + kBlock, length); ++i) {
      if (!beats<Largest>(values[i], best)) continue;
      best = values[i];
      position = i;
    }
  }
  return position;
}

template <bool Largest, class T>
void find(const T* values, std::int64_t* positions, std::int64_t length, std::int64_t step,
          std::int64_t width) {
  if (step == 1) {
    *positions = find_in_row<Largest>(values, length);
    return;
  }
  std::fill_n(positions, width, 0);
  std::array<T, kBundle> bests;
  std::copy_n(values, width, bests.begin());
  for (std::int64_t i = 1; i < length; ++i) {
    for (std::int64_t j = 0; j < width; ++j) {
      if (!beats<Largest>(values[i * step + j], bests[j])) continue;
      bests[j] = values[i * step + j];
      positions[j] = i;
    }
  }
}

template <class T>
KernelPtr finder(const Lines& lines, bool largest) {
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    const std::int64_t bundles = ceil_div(lines.run, kBundle);
    const std::int64_t grain = grain_for(lines.length * std::min(lines.run, kBundle));
    parallel_for(lines.planes * bundles, grain, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t task = first; task < last; ++task) {
        const std::int64_t plane = task / bundles;
        const std::int64_t column = task % bundles * kBundle;
        (largest ? find<true, T>
                 : find<false, T>)(elements<T>(operands[0]) + plane * lines.length * lines.run + column,
                                   elements<std::int64_t>(operands[1]) + plane * lines.run + column,
                                   lines.length, lines.run, std::min(kBundle, lines.run - column));
      }
    });
  });
}

}  // namespace

KernelPtr lower(const FirstExtreme& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& type = lowering.inputs[0].type;
  return visit_numeric(type.dtype, [&]<class T>() -> KernelPtr {
    if constexpr (std::is_arithmetic_v<T>)
      return finder<T>(Lines(type.shape, primitive.axis), primitive.largest);
    return nullptr;
  });
}

}  // namespace ascus::cpu
