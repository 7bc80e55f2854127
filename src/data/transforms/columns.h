#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/row.h"

// What can be done to a column of any kind: numbers, text or bytes. A `value` or `constant` is a scalar; if
// it is a number, it is first converted to the column's type.

namespace ascus::data {

/// A last axis of `classes`, of the labels' type; or of Float64, if `smoothing` is not 0.
/// Axes of size 1 are dropped from the result, and at most one other may remain.
Tensor one_hot(const Tensor& labels, std::int64_t classes, double smoothing);
/// As `one_hot`, but always Float64, and the labels' axes stay, however many.
Tensor one_hot_keeping_axes(const Tensor& labels, std::int64_t classes, double smoothing);

/// Joins vectors of one type.
Tensor concatenated(const Row& parts);

Tensor filled(const Tensor& column, const Tensor& value);

enum class Relation : std::uint8_t { Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual };

/// Whether each element stands in this relation to `constant`.
Tensor mask(const Tensor& column, Relation relation, const Tensor& constant);

/// Pads or cuts the end of each axis that has a size in `shape`. Without a `value`, pads with 0 or "".
Tensor pad_end(const Tensor& column, const std::vector<std::optional<std::int64_t>>& shape,
               const Tensor& value);

/// What to keep of one axis: the `indices` if there are any, else a slice as Python reads it.
struct Selection {
  std::vector<std::int64_t> indices;
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

/// Selects from the leading axes, each on its own. No axis is dropped.
Tensor sliced(const Tensor& column, const std::vector<Selection>& selections);

/// The distinct elements in order of appearance, each element's position among them, and their counts.
Row unique(const Tensor& column);

}  // namespace ascus::data
