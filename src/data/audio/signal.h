#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/border.h"
#include "data/transform.h"

// Audio is worked in double whatever its dtype, so each algorithm is compiled once, and a chain of them
// rounds once.

namespace ascus::data::audio {

using std::int64_t;
using Complex = std::complex<double>;
using Samples = std::vector<double>;
using Sizes = std::vector<int64_t>;

/// A row-major array. Complex numbers are a last axis of size 2.
struct Signal {
  /// Zeros. Throws rather than take more than 4 GiB.
  explicit Signal(Sizes sizes);

  /// The size of an axis; -1 is the last.
  int64_t dim(int64_t axis) const { return shape[shape.size() + axis]; }
  /// The shape with its last `count` axes replaced by `tail`.
  Sizes with_tail(int64_t count, const Sizes& tail) const;

  /// How many arrays there are of the last `rank` axes, and one of them.
  int64_t blocks(int64_t rank = 1) const;
  std::span<double> block(int64_t index, int64_t rank = 1);
  /// A `(freq, time, 2)` block.
  std::span<Complex> complex_block(int64_t index);

  Sizes shape;
  Samples values;
};

/// `amount` rounded towards zero, as the size of something that is held in memory.
int64_t as_size(double amount);

/// One step of a transform. Its input has some values, and the layout that the transform asks for.
struct Stage {
  std::function<Signal(Signal)> run;
};

/// What a transform needs the last axes of its input to be.
enum class Layout : std::uint8_t { Time, ChannelTime, FrequencyTime, Pairs, FrequencyTimePairs };

/// The dtype of a result.
enum class Yield : std::uint8_t {
  Float,      ///< Float64 for Float64, and otherwise Float32.
  Same,       ///< The input's.
  SameFloat,  ///< The input's, which must be floating.
  Float32,
  Float32OfFloat,  ///< Float32, from an input that must be floating.
  Int32,
};

Transform chained(const std::string& name, Layout layout, Yield yield, std::vector<Stage> stages);
/// Turns one column into as many as there are `branches`.
Transform forked(const std::string& name, Layout layout, const std::vector<Stage>& branches);

Tensor as_tensor(const Signal& signal, DType dtype);

/// `line` with `margin` more samples at each end.
Samples padded(std::span<const double> line, int64_t margin, Border border);

}  // namespace ascus::data::audio
