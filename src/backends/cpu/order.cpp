#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "backends/cpu/kernels.h"
#include "core/element.h"
#include "core/strides.h"
#include "core/threads.h"
#include "kernel/lines.h"

namespace ascus::cpu {
namespace {

/// An unsigned integer that is ordered as its element is, so each algorithm is written for one type. For a
/// dtype of up to four bytes, only the high half is used.
using Key = std::uint64_t;
constexpr Key kHighestBit = Key{1} << 63;
constexpr Key kLowHalf = 0xFFFFFFFF;

template <class T>
Key key_of(T value) {
  if constexpr (std::is_integral_v<T>) {
    const Key high = static_cast<Key>(value) << (64 - 8 * sizeof(T));
    return std::is_signed_v<T> ? high ^ kHighestBit : high;
  } else if constexpr (kIsComplex<T>) {
    return 0;
  } else if constexpr (kIsHalf<T>) {
    return key_of(static_cast<float>(value));
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    // Adding zero makes a negative zero positive.
    const auto bits = std::bit_cast<Bits>(value + T{0});
    constexpr int kSign = 8 * sizeof(T) - 1;
    const Bits ordered = bits ^ (-(bits >> kSign) | Bits{1} << kSign);
    return key_of<Bits>(ordered | -static_cast<Bits>(std::isnan(value)));
  }
}

/// Reads the line that starts at element `start`.
using KeyReader = void (*)(const std::byte* data, std::int64_t start, std::int64_t step, std::span<Key> keys);

KeyReader key_reader(DType dtype) {
  return visit_numeric(dtype, []<class T>() -> KeyReader {
    return [](const std::byte* data, std::int64_t start, std::int64_t step, std::span<Key> keys) {
      const T* const line = reinterpret_cast<const T*>(data) + start;
      if (step == 1) {
        std::transform(line, line + keys.size(), keys.begin(), [](T value) { return key_of(value); });
        return;
      }
      for (std::int64_t i = 0; i < std::ssize(keys); ++i) keys[i] = key_of(line[i * step]);
    };
  });
}

bool is_less(Key a, Key b) { return a < b; }
bool is_less(const hwy::uint128_t& a, const hwy::uint128_t& b) {
  return a.hi == b.hi ? a.lo < b.lo : a.hi < b.hi;
}

/// Puts the `count` least first, in order.
template <class Item>
void sort_first(std::span<Item> items, std::int64_t count) {
  const auto less = [](const Item& a, const Item& b) { return is_less(a, b); };
  // A heap of a few is seldom disturbed, and then costs one comparison an item.
  if (count * 64 < std::ssize(items))
    return std::partial_sort(items.begin(), items.begin() + count, items.end(), less);
  if (items.size() < 32) return std::sort(items.begin(), items.end(), less);
  thread_local const hwy::Sorter sorter;
  sorter(items.data(), items.size(), hwy::SortAscending());
}

/// Moves wide keys into their high halves, if they differ by little enough.
bool narrowed(std::span<Key> keys) {
  const auto [least, most] = std::ranges::minmax(keys);
  if (most - least > kLowHalf) return false;
  for (Key& key : keys) key = (key - least) << 32;
  return true;
}

/// Overwrites the first `count` keys with the positions of the least. Ties go by position, so the sort is
/// stable.
void rank_keys(std::span<Key> keys, std::int64_t count, bool is_narrow) {
  if (keys.size() <= kLowHalf && (is_narrow || narrowed(keys))) {
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = (keys[i] & ~kLowHalf) | i;
    sort_first(keys, count);
    for (Key& key : keys.first(count)) key &= kLowHalf;
    return;
  }
  std::vector<hwy::uint128_t> pairs(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) pairs[i] = {.lo = i, .hi = keys[i]};
  sort_first(std::span(pairs), count);
  for (std::int64_t i = 0; i < count; ++i) keys[i] = pairs[i].lo;
}

/// How many of the `length` ascending elements of `row` have keys below `key`; with `right`, not above it.
template <class T>
std::int64_t count_before(const T* row, std::int64_t length, Key key, bool right) {
  std::int64_t low = 0;
  // The outcome of a comparison is unpredictable, so it is added in and not branched on.
  for (; length > 0; length /= 2) {
    const Key middle = key_of(row[low + length / 2]);
    low += (length - length / 2) & -static_cast<std::int64_t>(right ? middle <= key : middle < key);
  }
  return low;
}

/// A kernel that turns the keys of each line of its input into that line's positions, in place.
template <class Rank>
KernelPtr by_line(Lowering& lowering, std::int64_t axis, std::int64_t cost, Rank rank) {
  require_layout(lowering, contiguous_strides);
  const Lines from(lowering.inputs[0].type.shape, axis);
  const Lines to(lowering.outputs[0].type.shape, axis);
  return make_kernel([=, read = key_reader(lowering.inputs[0].type.dtype)](std::byte* const* operands,
                                                                           std::byte* /*scratch*/) {
    parallel_for(from.count(), grain_for(from.length * cost), [&](std::int64_t first, std::int64_t last) {
      std::vector<Key> keys(from.length);
      for (std::int64_t line = first; line < last; ++line) {
        read(operands[0], from.start(line), from.run, keys);
        rank(std::span(keys));
        Key* const positions = elements<Key>(operands[1]) + to.start(line);
        for (std::int64_t i = 0; i < to.length; ++i) positions[i * to.run] = keys[i];
      }
    });
  });
}

}  // namespace

KernelPtr lower(const ArgSort& primitive, Lowering& lowering) {
  const bool is_narrow = itemsize(lowering.inputs[0].type.dtype) <= 4;
  const Key flip = primitive.descending ? ~Key{0} : 0;
  return by_line(lowering, primitive.axis, 16,
                 [=, count = std::int64_t{primitive.count}](std::span<Key> keys) {
                   for (Key& key : keys) key ^= flip;
                   rank_keys(keys, count, is_narrow);
                 });
}

KernelPtr lower(const RunningExtreme& primitive, Lowering& lowering) {
  const DType dtype = lowering.inputs[0].type.dtype;
  const bool has_nan = is_floating(dtype);
  const Key nan = dtype == DType::Float64 ? ~Key{0} : ~kLowHalf;
  return by_line(lowering, primitive.axis, 2, [=, largest = primitive.largest](std::span<Key> keys) {
    Key best = 0;
    Key position = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const Key in_order = largest ? keys[i] : ~keys[i];
      const Key merit = has_nan && keys[i] == nan ? ~Key{0} : in_order;
      if (merit >= best) position = i;
      best = std::max(best, merit);
      keys[i] = position;
    }
  });
}

KernelPtr lower(const SearchSorted& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& values = lowering.inputs[1].type;
  const std::int64_t length = lowering.inputs[0].type.shape.back();
  const std::int64_t per_row = values.shape.back();
  const std::int64_t count = element_count(values.shape);
  return visit_numeric(values.dtype, [&]<class T>() {
    return make_kernel([=, right = primitive.right](std::byte* const* operands, std::byte* /*scratch*/) {
      parallel_for(count, grain_for(32), [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t i = first; i < last;) {
          const T* const row = elements<T>(operands[0]) + i / per_row * length;
          for (const std::int64_t end = std::min(last, (i / per_row + 1) * per_row); i < end; ++i)
            elements<std::int64_t>(operands[2])[i] =
                count_before(row, length, key_of(elements<T>(operands[1])[i]), right);
        }
      });
    });
  });
}

}  // namespace ascus::cpu
