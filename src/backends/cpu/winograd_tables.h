#pragma once

#include <array>
#include <cstddef>

// Winograd's minimal filtering along one axis, derived at compile time. With `data` B, `filter` G and
// `result` A, the outputs of a tile are A [(G g) * (B d)] for taps g and inputs d (Lavin and Gray, 2016).

namespace ascus::cpu::winograd {

template <std::size_t Rows, std::size_t Columns>
struct Table {
  static constexpr std::size_t kRows = Rows;
  static constexpr std::size_t kColumns = Columns;

  constexpr Table<Columns, Rows> transposed() const {
    Table<Columns, Rows> result;
    for (std::size_t i = 0; i < Rows * Columns; ++i)
      result.at[i % Columns][i / Columns] = at[i / Columns][i % Columns];
    return result;
  }

  /// With the columns in reverse order.
  constexpr Table flipped() const {
    Table result;
    for (std::size_t i = 0; i < Rows * Columns; ++i)
      result.at[i / Columns][Columns - 1 - i % Columns] = at[i / Columns][i % Columns];
    return result;
  }

  std::array<std::array<double, Columns>, Rows> at{};
};

/// Three taps become this many points. An algorithm with more points uses the last of them repeatedly.
inline constexpr std::size_t kFilterPoints = 6;
inline constexpr int kFilterSquare = kFilterPoints * kFilterPoints;

template <std::size_t Span, std::size_t Points, std::size_t Outputs, std::size_t Taps = 3,
          std::size_t FilterPoints = kFilterPoints>
struct Algorithm {
  Table<Points, Span> data;
  Table<FilterPoints, Taps> filter;
  Table<Outputs, Points> result;
};

/// Four outputs of a filter, by Toom and Cook's interpolation at the `roots` and at infinity.
template <std::size_t Roots>
constexpr auto interpolating(const std::array<double, Roots>& roots) {
  constexpr std::size_t kTaps = Roots - 2;
  Algorithm<Roots + 1, Roots + 1, 4, kTaps, Roots + 1> algorithm;
  for (std::size_t point = 0; point <= Roots; ++point) {
    // The polynomial that vanishes at every other root, and its value at this one.
    auto& polynomial = algorithm.data.at[point];
    polynomial[0] = 1;
    double value = 1;
    for (std::size_t other = 0; other < Roots; ++other) {
      if (other == point) continue;
      for (std::size_t i = Roots; i > 0; --i)
        polynomial[i] = polynomial[i - 1] - roots[other] * polynomial[i];
      polynomial[0] *= -roots[other];
      if (point < Roots) value *= roots[point] - roots[other];
    }
    double power = 1;
    for (std::size_t i = 0; i < 4 && point < Roots; ++i, power *= roots[point]) {
      algorithm.result.at[i][point] = power;
      if (i < kTaps) algorithm.filter.at[point][i] = power / value;
    }
  }
  algorithm.filter.at[Roots][kTaps - 1] = 1;
  algorithm.result.at[3][Roots] = 1;
  return algorithm;
}

/// F(4, 3). These roots are exact in binary, and amplify rounding less than half as much as 0, ±1, ±2.
inline constexpr auto kUnit = interpolating(std::array{0.625, -0.625, 1.5, -1.5, 0.0});
inline constexpr auto kTwoTaps = interpolating(std::array{0.5, -0.5, 1.5, -1.5});

/// Where the positions of a tile's inputs or outputs start, and how far apart they are.
struct Comb {
  std::size_t start;
  std::size_t step;

  constexpr std::size_t operator[](std::size_t i) const { return start + i * step; }
};

/// With a stride of two, the outer taps make a filter of two, and the middle one a plain product: nine
/// multiplications in place of twelve.
template <std::size_t Span, std::size_t Outputs>
constexpr Algorithm<Span, 9, Outputs> in_two_phases(Comb outer_inputs, Comb outer_outputs, Comb middle_inputs,
                                                    Comb middle_outputs) {
  Algorithm<Span, 9, Outputs> algorithm;
  for (std::size_t point = 0; point < 5; ++point) {
    for (std::size_t i = 0; i < 5; ++i)
      algorithm.data.at[point][outer_inputs[i]] = kTwoTaps.data.at[point][i];
    for (std::size_t i = 0; i < 2; ++i) algorithm.filter.at[point][2 * i] = kTwoTaps.filter.at[point][i];
    for (std::size_t i = 0; i < 4; ++i)
      algorithm.result.at[outer_outputs[i]][point] = kTwoTaps.result.at[i][point];
  }
  algorithm.filter.at[5][1] = 1;
  for (std::size_t i = 0; i < 4; ++i) {
    algorithm.data.at[5 + i][middle_inputs[i]] = 1;
    algorithm.result.at[middle_outputs[i]][5 + i] = 1;
  }
  return algorithm;
}

inline constexpr auto kStrided = in_two_phases<9, 4>({0, 2}, {0, 1}, {1, 2}, {0, 1});
/// Its input gradient, for tiles that start at an even and at an odd position of the padded input.
inline constexpr auto kSpreadFromEven = in_two_phases<5, 8>({0, 1}, {0, 2}, {1, 1}, {1, 2});
inline constexpr auto kSpreadFromOdd = in_two_phases<5, 8>({0, 1}, {1, 2}, {0, 1}, {0, 2});

}  // namespace ascus::cpu::winograd
