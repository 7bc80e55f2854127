#include "backends/cpu/winograd_transforms.h"

#include <algorithm>

#include "backends/cpu/winograd_tables.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/winograd_transforms.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/gemm_tile-inl.h"
#include "backends/cpu/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

using winograd::Filters;
using winograd::kFilterSquare;
using winograd::Points;
using winograd::Scheme;
using winograd::Tile;

/// `factor * v + total`, for a factor that the compiler knows.
HWY_INLINE Floats add_multiple(double factor, Floats v, Floats total) {
  if (factor == 1) return hn::Add(total, v);
  return factor == -1 ? hn::Sub(total, v) : hn::MulAdd(splat(static_cast<float>(factor)), v, total);
}

/// A product with a table, as straight-line code. Opposite roots give rows that are alike, but for a factor,
/// within the groups `column / Period % Groups`. Each group is summed apart, so the compiler shares the sums.
template <const auto& Table, int Period, int Groups>
struct Transform {
  static constexpr int kRows = Table.kRows;
  static constexpr int kColumns = Table.kColumns;

  struct Term {
    int column = 0;
    double factor = 0;
  };
  /// `factor * (first + the other terms)`
  struct Sum {
    double factor = 0;
    int first = 0;
    std::array<Term, kColumns> others{};
  };

  /// A row's sums. One that needs no multiplication comes first, if there is one.
  static constexpr std::array<Sum, Groups> sums_of(int row) {
    std::array<Sum, Groups> sums{};
    std::array<int, Groups> counts{};
    for (int column = kColumns - 1; column >= 0; --column) {
      const double factor = Table.at[row][column];
      const int group = column / Period % Groups;
      if (factor == 0) continue;
      if (sums[group].factor == 0) {
        sums[group] = {factor, column};
      } else {
        sums[group].others[counts[group]++] = {column, factor / sums[group].factor};
      }
    }
    const auto rank = [](const Sum& sum) { return (sum.factor != 0 ? 1 : 0) + (sum.factor == 1 ? 1 : 0); };
    std::iter_swap(sums.begin(), std::ranges::max_element(sums, {}, rank));
    return sums;
  }

  template <int Row, int Group, int Count>
  static HWY_INLINE Floats group_sum(const Floats* in) {
    constexpr Sum kSum = sums_of(Row)[Group];
    if constexpr (kSum.others[Count].factor == 0) {
      return in[kSum.first];
    } else {
      return add_multiple(kSum.others[Count].factor, in[kSum.others[Count].column],
                          group_sum<Row, Group, Count + 1>(in));
    }
  }

  template <int Row, int Group = Groups - 1>
  static HWY_INLINE Floats row_sum(const Floats* in) {
    constexpr double kFactor = sums_of(Row)[Group].factor;
    if constexpr (Group == 0) {
      const Floats sum = group_sum<Row, 0, 0>(in);
      return kFactor == 1 ? sum : hn::Mul(splat(static_cast<float>(kFactor)), sum);
    } else if constexpr (kFactor == 0) {
      return row_sum<Row, Group - 1>(in);
    } else {
      return add_multiple(kFactor, group_sum<Row, Group, 0>(in), row_sum<Row, Group - 1>(in));
    }
  }

  template <int Row = 0, class Write>
  static HWY_INLINE void along_line(const Floats* in, const Write& write) {
    write(Row, row_sum<Row>(in));
    if constexpr (Row + 1 < kRows) along_line<Row + 1>(in, write);
  }

  /// Along both axes of a square. `read` and `write` take row-major positions.
  template <class Read, class Write>
  static HWY_INLINE void apply(const Read& read, const Write& write) {
    Floats half_done[kRows][kColumns];
#pragma GCC unroll 3
    for (int x = 0; x < kColumns; ++x) {
      Floats column[kColumns];
#pragma GCC unroll 9
      for (int y = 0; y < kColumns; ++y) column[y] = read(y * kColumns + x);
      along_line(column, [&](int y, Floats v) HWY_ATTR { half_done[y][x] = v; });
    }
#pragma GCC unroll 3
    for (int y = 0; y < kRows; ++y)
      along_line(half_done[y], [&](int x, Floats v) HWY_ATTR { write(y * kRows + x, v); });
  }
};

/// To points: opposite roots share the terms of even powers, and negate those of odd ones.
template <const auto& Table, int Period = 1>
using Evaluation = Transform<Table, Period, 2>;
/// From points: opposite roots are neighbours, and enter as their sum or their difference.
template <const auto& Table>
using Interpolation = Transform<Table, 2, (Table.kColumns + 1) / 2>;

/// Stays zero while every value is finite.
HWY_INLINE Floats watch(Floats v, Floats alarm) { return hn::Or(alarm, hn::Sub(v, v)); }
HWY_INLINE bool is_quiet(Floats alarm) { return hn::AllFalse(FloatTag(), hn::IsNaN(alarm)); }

constexpr std::int64_t kLineFloats = 16;

/// Each point is a stream of its own, and processors follow fewer than that.
HWY_INLINE void prefetch_points(Points points, int count, std::int64_t offset) {
  if (offset % kLineFloats != 0) return;
#pragma GCC unroll 9
  for (int point = 0; point < count; ++point) __builtin_prefetch(points[point] + 2 * kLineFloats);
}

HWY_INLINE void prefetch_pixels(const Tile& tile, int side, std::int64_t channel) {
  if (channel % kLineFloats != 0) return;
#pragma GCC unroll 9
  for (int pixel = 0; pixel < side * side; ++pixel) __builtin_prefetch(tile.next[pixel] + channel);
}

template <class How>
[[gnu::flatten]] void to_points(const Tile& tile, std::int64_t first, std::int64_t last, Points points) {
  for (std::int64_t start = first; start < last; start += kLanes) {
    const std::int64_t channel = std::min(start, last - kLanes);
    const Points to = points + (channel - first);
    prefetch_points(to, How::kRows * How::kRows, start);
    prefetch_pixels(tile, How::kColumns, start);
    How::apply([&](int pixel) HWY_ATTR { return load(tile.pixels[pixel] + channel); },
               [&](int point, Floats v) HWY_ATTR { store(v, to[point]); });
  }
}

template <class How>
[[gnu::flatten]] bool to_pixels(Points points, std::int64_t first, std::int64_t last, const Tile& tile) {
  Floats alarm = splat(0);
  for (std::int64_t start = first; start < last; start += kLanes) {
    const std::int64_t channel = std::min(start, last - kLanes);
    const Points from = points + (channel - first);
    prefetch_points(from, How::kColumns * How::kColumns, start);
    prefetch_pixels(tile, How::kRows, start);
    How::apply([&](int point) HWY_ATTR { return load(from[point]); },
               [&](int pixel, Floats v) HWY_ATTR {
                 alarm = watch(v, alarm);
                 store(v, tile.pixels[pixel] + channel);
               });
  }
  return is_quiet(alarm);
}

/// The nine taps of a vector of filters that are `pitch` apart. The last four overlap the middle four.
HWY_INLINE void load_taps(const float* from, std::int64_t pitch, Floats* taps) {
  load_transposed(from + 5, pitch, taps + 5);
  load_transposed(from, pitch, taps);
  load_transposed(from + 4, pitch, taps + 4);
}

HWY_INLINE void store_taps(const Floats* taps, float* to, std::int64_t pitch) {
  store_transposed(taps, to, pitch);
  store_transposed(taps + 4, to + 4, pitch);
  float last[kLanes];
  store(taps[8], last);
  for (std::int64_t lane = 0; lane < kLanes; ++lane) to[lane * pitch + 8] = last[lane];
}

HWY_NOINLINE void copy_filters(const float* from, std::int64_t from_pitch, std::int64_t count, float* to,
                               std::int64_t to_pitch) {
  for (std::int64_t i = 0; i < count; ++i) std::copy_n(from + i * from_pitch, 9, to + i * to_pitch);
}

template <const auto& Table>
[[gnu::flatten]] void to_filter_points(Filters filters, std::int64_t rows, std::int64_t columns,
                                       Points points) {
  constexpr std::int64_t kRowsAhead = 8;
  float ragged[9 * kLanes] = {};
  for (std::int64_t panel = 0; panel < columns; panel += kPanelWidth) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = panel; column < std::min(columns, panel + kPanelWidth); column += kLanes) {
        Filters from = filters.from(row, column);
        for (std::int64_t lane = 0; lane < kLanes; ++lane)
          __builtin_prefetch(from.from(kRowsAhead, lane).data);

        if (column + kLanes > columns) {
          copy_filters(from.data, from.across, columns - column, ragged, 9);
          from = {ragged, 0, 9};
        }
        Floats taps[9];
        load_taps(from.data, from.across, taps);
        const Points to = points + (panel * rows + row * kPanelWidth + column - panel);
        prefetch_points(to, kFilterSquare, column);
        Evaluation<Table>::apply([&](int tap) HWY_ATTR { return taps[tap]; },
                                 [&](int point, Floats v) HWY_ATTR { store(v, to[point]); });
      }
    }
  }
}

template <const auto& Table>
[[gnu::flatten]] bool to_filters(Points points, std::int64_t pitch, std::int64_t rows, std::int64_t columns,
                                 Filters filters, bool adds) {
  Floats alarm = splat(0);
  float ragged[9 * kLanes] = {};
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; column += kLanes) {
      const Filters own = filters.from(row, column);

      const bool is_ragged = column + kLanes > columns;
      if (is_ragged && adds) copy_filters(own.data, own.across, columns - column, ragged, 9);
      const Filters to = is_ragged ? Filters{ragged, 0, 9} : own;
      const Points from = points + (row * pitch + column);
      prefetch_points(from, kFilterSquare, column);
      Floats taps[9];
      Interpolation<Table>::apply([&](int point) HWY_ATTR { return load(from[point]); },
                                  [&](int tap, Floats v) HWY_ATTR { taps[tap] = v; });
      const auto counts = hn::FirstN(FloatTag(), std::min(kLanes, columns - column));
      for (const Floats& tap : taps) alarm = watch(hn::IfThenElseZero(counts, tap), alarm);
      if (adds) {
        Floats earlier[9];
        load_taps(to.data, to.across, earlier);
        for (int tap = 0; tap < 9; ++tap) taps[tap] = hn::Add(earlier[tap], taps[tap]);
      }
      store_taps(taps, to.data, to.across);
      if (is_ragged) copy_filters(ragged, 9, columns - column, own.data, own.across);
    }
  }
  return is_quiet(alarm);
}

/// An algorithm's tables as variables, which templates can refer to.
template <const auto& Algorithm>
struct Tables {
  static constexpr auto kData = Algorithm.data;
  static constexpr auto kFilter = Algorithm.filter;
  static constexpr auto kFlippedFilter = Algorithm.filter.flipped();
  static constexpr auto kResult = Algorithm.result;
  static constexpr auto kResultGradient = Algorithm.result.transposed();
  static constexpr auto kFilterGradient = Algorithm.filter.transposed();
};

template <const auto& Algorithm, std::int64_t Step, bool IsForward>
Scheme make_scheme() {
  using T = Tables<Algorithm>;
  Scheme scheme{T::kData.kColumns,
                Step,
                T::kData.kRows,
                T::kResult.kRows,
                to_points<Evaluation<T::kData, Step / 4>>,
                nullptr,
                to_pixels<Interpolation<T::kResult>>};
  if constexpr (IsForward) {
    scheme.filter = to_filter_points<T::kFilter>;
    scheme.result_gradient = to_points<Evaluation<T::kResultGradient>>;
    scheme.filter_gradient = to_filters<T::kFilterGradient>;
  } else {
    scheme.filter = to_filter_points<T::kFlippedFilter>;
  }
  return scheme;
}

Scheme find_scheme(Scheme::Kind kind) {
  switch (kind) {
    case Scheme::Kind::Unit:
      return make_scheme<winograd::kUnit, 4, true>();
    case Scheme::Kind::UnitFlipped:
      return make_scheme<winograd::kUnit, 4, false>();
    case Scheme::Kind::Strided:
      return make_scheme<winograd::kStrided, 8, true>();
    case Scheme::Kind::SpreadFromEven:
      return make_scheme<winograd::kSpreadFromEven, 4, false>();
    default:
      return make_scheme<winograd::kSpreadFromOdd, 4, false>();
  }
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(find_scheme);

winograd::Scheme winograd::scheme(Scheme::Kind kind) { return HWY_DYNAMIC_DISPATCH(find_scheme)(kind); }

}  // namespace ascus::cpu
#endif
