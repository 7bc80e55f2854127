#include "backends/cpu/gemm_tiles.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/allocator.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/gemm_tiles.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/gemm_tile-inl.h"
#include "backends/cpu/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

std::int64_t lanes() { return kLanes; }
std::int64_t panel_columns() { return kPanelWidth; }

/// `Rows` rows of the result, in whole tiles.
template <int Rows>
HWY_INLINE void multiply_tiles(std::int64_t columns, std::int64_t depth, Matrix a, Panels b, Target c) {
  for (std::int64_t column = 0; column < columns; column += kPanelWidth, b.data += b.next) {
    for (int r = 0; r < Rows; ++r) {
      __builtin_prefetch(c.data + r * c.pitch + kPanelWidth - 1, 1);
      // Each tile fetches a little of the next strip's rows.
      __builtin_prefetch(a.data + (Rows + r) * a.down + column);
    }
    GemmTile<Rows, kPanelVectors> tile;
    tile.clear();
    tile.add_product(a, b.data, b.down, depth);
    tile.write(c);
    c = c.from(0, kPanelWidth);
  }
}

/// Constant strides save instructions, which a core that runs a second thread has none to spare for.
template <int Rows>
void multiply_strip(std::int64_t columns, std::int64_t depth, Matrix a, Panels b, Target c) {
  const Panels packed{b.data, kPanelWidth, b.next};
  if (Rows != kGemmRows || b.down != kPanelWidth || (a.across != 1 && a.down != 1)) {
    multiply_tiles<Rows>(columns, depth, a, b, c);
  } else if (a.across == 1) {
    multiply_tiles<Rows>(columns, depth, {a.data, a.down, 1}, packed, c);
  } else if (a.across == kGemmRows) {
    multiply_tiles<Rows>(columns, depth, {a.data, 1, kGemmRows}, packed, c);
  } else {
    multiply_tiles<Rows>(columns, depth, {a.data, 1, a.across}, packed, c);
  }
}

template <int Rows, int Vectors>
void multiply_ragged(std::int64_t columns, std::int64_t depth, Matrix a, Panels b, Target c) {
  GemmTile<Rows, Vectors> tile;
  tile.clear();
  tile.add_product(a, b.data, b.down, depth);
  tile.write(c, columns);
}

template <std::size_t... I>
constexpr auto strips(std::index_sequence<I...> /*indices*/) {
  return std::array{multiply_strip<I + 1>...};
}

template <std::size_t... I>
constexpr auto ragged_tiles(std::index_sequence<I...> /*indices*/) {
  return std::array{multiply_ragged<I / kPanelVectors + 1, I % kPanelVectors + 1>...};
}

void multiply_panels(GemmSize size, Matrix a, Panels b, Target c) {
  static constexpr auto kStrips = strips(std::make_index_sequence<kGemmRows>());
  static constexpr auto kRagged = ragged_tiles(std::make_index_sequence<kGemmRows * kPanelVectors>());
  const std::int64_t whole = size.n / kPanelWidth * kPanelWidth;
  const Panels rest{b.data + size.n / kPanelWidth * b.next, b.down, b.next};
  for (std::int64_t row = 0, rows = 0; row < size.m; row += rows) {
    // One or two rows alone have too few sums to hide the latency of a multiply-add.
    const std::int64_t left = size.m - row;
    rows = left > kGemmRows && left <= kGemmRows + 2 ? 4 : std::min(kGemmRows, left);
    if (whole > 0) kStrips[rows - 1](whole, size.k, a.from(row, 0), b, c.from(row, 0));
    if (whole < size.n) {
      const auto finish = kRagged[(rows - 1) * kPanelVectors + (size.n - whole - 1) / kLanes];
      finish(size.n - whole, size.k, a.from(row, 0), rest, c.from(row, whole));
    }
  }
}

/// Packs one vector's worth of contiguous columns, and returns how many rows it did.
std::int64_t pack_transposing(Matrix b, std::int64_t k, float* to) {
  std::int64_t p = 0;
  for (; p + 4 <= k; p += 4) {
    // Four turns read a cache line of each column, and fetch one of each column to come.
    for (std::int64_t j = 0; j < kLanes / 4; ++j)
      __builtin_prefetch(b.data + (kLanes + p / 4 % 4 * (kLanes / 4) + j) * b.across + p);
    Floats rows[4];
    load_transposed(b.data + p, b.across, rows);
    for (int i = 0; i < 4; ++i) store(rows[i], to + (p + i) * kPanelWidth);
  }
  return p;
}

void pack_panels(Matrix b, std::int64_t k, std::int64_t n, float* memory) {
  const auto vector_at = [&](std::int64_t column) {
    return memory + column / kPanelWidth * k * kPanelWidth + column % kPanelWidth;
  };
  if (b.across == 1) {
    // A few rows at a time, so that both the reads and the writes are sequential.
    for (std::int64_t first = 0; first < k; first += 8) {
      const std::int64_t last = std::min(k, first + 8);
      for (std::int64_t column = 0; column < n; column += kLanes) {
        float* const to = vector_at(column);
        for (std::int64_t p = first; p < last; ++p) {
          __builtin_prefetch(b.data + (p + 8) * b.down + column);
          store(load(b.data + p * b.down + column, n - column), to + p * kPanelWidth);
        }
      }
    }
    return;
  }
  for (std::int64_t column = 0; column < n; column += kLanes) {
    const Matrix from = b.from(0, column);
    float* const to = vector_at(column);
    const std::int64_t count = std::min(kLanes, n - column);
    for (std::int64_t p = b.down == 1 && count == kLanes ? pack_transposing(from, k, to) : 0; p < k; ++p) {
      store(splat(0), to + p * kPanelWidth);
      for (std::int64_t j = 0; j < count; ++j) to[p * kPanelWidth + j] = *from.from(p, j).data;
    }
  }
}

/// Every inner product of `Few` lines of one operand with `Many` of the other.
template <int Few, int Many>
struct InnerProducts {
  Floats sums[Few][Many];  // NOLINT(*-avoid-c-arrays)

  HWY_INLINE InnerProducts() {}  // NOLINT(modernize-use-equals-default): as for GemmTile.

  HWY_INLINE void add(Matrix few, Matrix many, std::int64_t p, std::int64_t count) {
#pragma GCC unroll 8
    for (int j = 0; j < Many; ++j) {
      __builtin_prefetch(many.data + (j + Many) * many.down + p);
      const Floats line = load(many.data + j * many.down + p, count);
#pragma GCC unroll 4
      for (int i = 0; i < Few; ++i) {
        sums[i][j] = hn::MulAdd(load(few.data + i * few.down + p, count), line, sums[i][j]);
      }
    }
  }

  /// Writes them to `totals[i * 4 + j]`.
  static void compute(Matrix few, Matrix many, std::int64_t depth, float* totals) {
    InnerProducts tile;
#pragma GCC unroll 16
    for (int i = 0; i < Few * Many; ++i) tile.sums[i / Many][i % Many] = splat(0);
    std::int64_t p = 0;
    for (; p + kLanes <= depth; p += kLanes) tile.add(few, many, p, kLanes);
    if (p < depth) tile.add(few, many, p, depth - p);
#pragma GCC unroll 16
    for (int i = 0; i < Few * Many; ++i)
      totals[i / Many * 4 + i % Many] = sum_of_lanes(tile.sums[i / Many][i % Many]);
  }
};

void inner_products(GemmSize size, Matrix a, Matrix b, Target c) {
  static constexpr std::array kOfOne{InnerProducts<1, 1>::compute, InnerProducts<2, 1>::compute,
                                     InnerProducts<3, 1>::compute};
  static constexpr std::array kOfFour{InnerProducts<1, 4>::compute, InnerProducts<2, 4>::compute,
                                      InnerProducts<3, 4>::compute};
  // The larger operand is read once, in order.
  const bool few_rows = size.m <= size.n;
  const Matrix few = few_rows ? a : b.transposed();
  const Matrix many = few_rows ? b.transposed() : a;
  const auto [few_count, many_count] = std::minmax(size.m, size.n);
  std::array<float, 12> totals{};
  for (std::int64_t j = 0, width = 0; j < many_count; j += width) {
    width = many_count - j >= 4 ? 4 : 1;
    for (std::int64_t i = 0; i < few_count; i += 3) {
      const std::int64_t height = std::min<std::int64_t>(3, few_count - i);
      (width == 4 ? kOfFour : kOfOne)[height - 1](few.from(i, 0), many.from(j, 0), size.k, totals.data());
      for (std::int64_t y = 0; y < height; ++y) {
        for (std::int64_t x = 0; x < width; ++x) {
          const Target at = few_rows ? c.from(i + y, j + x) : c.from(j + x, i + y);
          *at.data = at.base == nullptr ? totals[y * 4 + x] : totals[y * 4 + x] + *at.base;
        }
      }
    }
  }
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(lanes);
HWY_EXPORT(panel_columns);
HWY_EXPORT(multiply_panels);
HWY_EXPORT(pack_panels);
HWY_EXPORT(inner_products);

std::int64_t vector_width() { return HWY_DYNAMIC_DISPATCH(lanes)(); }
std::int64_t panel_width() { return HWY_DYNAMIC_DISPATCH(panel_columns)(); }

std::int64_t packed_size(std::int64_t k, std::int64_t n) { return k * round_up(n, panel_width()); }

Panels packed_at(const float* memory, std::int64_t k) {
  const std::int64_t width = panel_width();
  return {memory, width, k * width};
}

Panels pack(Matrix b, std::int64_t k, std::int64_t n, float* memory) {
  HWY_DYNAMIC_DISPATCH(pack_panels)(b, k, n, memory);
  return packed_at(memory, k);
}

void multiply(GemmSize size, Matrix a, Panels b, Target c) {
  HWY_DYNAMIC_DISPATCH(multiply_panels)(size, a, b, c);
}

void multiply_by_inner_products(GemmSize size, Matrix a, Matrix b, Target c) {
  HWY_DYNAMIC_DISPATCH(inner_products)(size, a, b, c);
}

}  // namespace ascus::cpu
#endif
