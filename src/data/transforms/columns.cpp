#include "data/transforms/columns.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/error.h"
#include "data/elements.h"
#include "data/transform.h"

namespace ascus::data {
namespace {

using std::int64_t;

Tensor as_element_of(const Tensor& column, const Tensor& value, std::string_view name) {
  if (value.dtype() != column.dtype() && (holds_strings(value.dtype()) || holds_strings(column.dtype()))) {
    throw TypeError("{} is of type {}, but the column is of type {}", name, value.dtype(), column.dtype());
  }
  return cast(value, column.dtype());
}

/// A stretch of one axis that is copied whole.
struct Run {
  int64_t from;
  int64_t to;
  int64_t count;
};
using Runs = std::vector<Run>;

/// Copies what the `runs` of the leading axes select. `first` and `place` count indices of the axes before.
void copy_runs(const Tensor& from, int64_t first, const Tensor& to, int64_t place, std::span<const Runs> runs,
               int64_t axis = 0) {
  first *= from.dim(axis);
  place *= to.dim(axis);
  const int64_t inner = element_count(from.shape().slice(axis + 1, from.rank()));
  for (const Run& run : runs[axis]) {
    if (axis + 1 == std::ssize(runs)) {
      copy_run(from, (first + run.from) * inner, to, (place + run.to) * inner, run.count * inner);
      continue;
    }
    for (int64_t i = 0; i < run.count; ++i) {
      copy_runs(from, first + run.from + i, to, place + run.to + i, runs, axis + 1);
    }
  }
}

Runs runs_of(const Selection& selection, int64_t size) {
  Runs runs;
  for (const int64_t index : selection.indices) {
    if (index < -size || index >= size)
      throw IndexError("index {} is outside an axis of size {}", index, size);
    runs.push_back({index < 0 ? index + size : index, std::ssize(runs), 1});
  }
  if (!runs.empty()) return runs;
  if (selection.step == 0) throw ValueError("the step of a slice cannot be 0");
  const int64_t step = std::clamp(selection.step, -size - 1, size + 1);
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = lowest + size;
  const auto bound = [&](std::optional<int64_t> given, int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + size : *given, lowest, highest) : otherwise;
  };
  const int64_t start = bound(selection.start, step > 0 ? lowest : highest);
  const int64_t stop = bound(selection.stop, step > 0 ? highest : lowest);
  if (step == 1) return {{start, 0, std::max<int64_t>(stop - start, 0)}};
  for (int64_t i = start; step > 0 ? i < stop : i > stop; i += step) runs.push_back({i, std::ssize(runs), 1});
  return runs;
}

bool holds(Relation relation, std::partial_ordering order) {
  switch (relation) {
    case Relation::Equal:
      return std::is_eq(order);
    case Relation::NotEqual:
      return std::is_neq(order);
    case Relation::Greater:
      return std::is_gt(order);
    case Relation::GreaterOrEqual:
      return std::is_gteq(order);
    case Relation::Less:
      return std::is_lt(order);
    case Relation::LessOrEqual:
      break;
  }
  return std::is_lteq(order);
}

/// Compares them as `wide`, whose elements are `T`s.
template <class T>
Tensor compared(const Tensor& column, Relation relation, const Tensor& constant, DType wide) {
  const Tensor left = cast(column, wide);
  const Tensor right = cast(constant, wide);
  const T& bound = *right.data<T>();
  Tensor result = Tensor::empty({DType::Bool, column.shape()});
  std::ranges::transform(std::span(left.data<T>(), left.size()), result.data<bool>(),
                         [&](const T& element) { return holds(relation, element <=> bound); });
  return result;
}

Tensor encoded(const Tensor& labels, int64_t classes, double smoothing, Type type) {
  if (!is_integer(labels.dtype())) throw TypeError("labels must be integers, but got {}", labels.type());
  const double elsewhere = smoothing / static_cast<double>(classes);
  const Tensor hot = Tensor::scalar(1 - smoothing + elsewhere, type.dtype);
  Tensor result = Tensor::empty(std::move(type));
  fill(result, Tensor::scalar(elsewhere, result.dtype()));
  const Tensor indices = cast(labels, DType::Int64);
  const int64_t count = indices.size();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t label = indices.data<int64_t>()[i];
    if (label >= classes || label < 0) {
      throw ValueError("a label is {}, but num_classes is {}", label, classes);
    }
    copy_run(hot, 0, result, i * classes + label, 1);
  }
  return result;
}

/// Equal elements have equal bytes in the result: there is one zero, and one NaN.
Tensor comparable_by_bytes(const Tensor& column) {
  if (!is_inexact(column.dtype())) return column;
  Tensor wide = cast(duplicate(column), is_complex(column.dtype()) ? DType::Complex128 : DType::Float64);
  for (double& part : std::span(wide.data<double>(), byte_count(wide.type()) / sizeof(double))) {
    part = std::isnan(part) ? std::numeric_limits<double>::quiet_NaN() : part + 0.0;
  }
  return wide;
}

}  // namespace

Tensor one_hot(const Tensor& labels, int64_t classes, double smoothing) {
  Shape shape;
  for (const int64_t size : labels.shape()) {
    if (size != 1) shape.push_back(size);
  }
  if (shape.size() > 1) throw ValueError("expected one label or a vector of them, but got {}", labels.type());
  if (classes != 1) shape.push_back(classes);
  return encoded(labels, classes, smoothing, {smoothing == 0 ? labels.dtype() : DType::Float64, shape});
}

Tensor one_hot_keeping_axes(const Tensor& labels, int64_t classes, double smoothing) {
  Shape shape = labels.shape();
  shape.push_back(classes);
  return encoded(labels, classes, smoothing, {DType::Float64, shape});
}

Tensor concatenated(const Row& parts) {
  if (parts.empty()) throw ValueError("there is no column to join");
  int64_t length = 0;
  for (const Tensor& part : parts) {
    if (part.rank() != 1) throw ValueError("only vectors can be joined, but got {}", part.type());
    if (part.dtype() != parts[0].dtype()) {
      throw TypeError("cannot join {} and {}, whose types differ", parts[0].type(), part.type());
    }
    length += part.size();
  }
  Tensor result = Tensor::empty({parts[0].dtype(), {length}});
  int64_t place = 0;
  for (const Tensor& part : parts) {
    copy_run(part, 0, result, place, part.size());
    place += part.size();
  }
  return result;
}

Tensor filled(const Tensor& column, const Tensor& value) {
  fill(column, as_element_of(column, value, "fill_value"));
  return column;
}

Tensor mask(const Tensor& column, Relation relation, const Tensor& constant) {
  const Tensor bound = as_element_of(column, constant, "constant");
  const DType given = column.dtype();
  if (is_complex(given)) throw TypeError("cannot compare the elements of {}", column.type());
  if (holds_strings(given)) return compared<std::string>(column, relation, bound, given);
  if (is_floating(given)) return compared<double>(column, relation, bound, DType::Float64);
  if (given == DType::UInt64) return compared<std::uint64_t>(column, relation, bound, given);
  return compared<int64_t>(column, relation, bound, DType::Int64);
}

Tensor pad_end(const Tensor& column, const std::vector<std::optional<int64_t>>& shape, const Tensor& value) {
  if (column.rank() == 0) return column;
  if (column.rank() != std::ssize(shape)) {
    throw ValueError("pad_shape has {} axes, but the column is {}", shape.size(), column.type());
  }
  Type type = column.type();
  std::vector<Runs> runs;
  for (int64_t axis = 0; axis < column.rank(); ++axis) {
    const int64_t size = shape[axis].value_or(column.dim(axis));
    type.shape[axis] = size;
    runs.push_back({{0, 0, std::min<int64_t>(size, column.dim(axis))}});
  }
  Tensor result = Tensor::empty(std::move(type));
  if (value) {
    fill(result, as_element_of(column, value, "pad_value"));
  } else if (!holds_strings(column.dtype())) {
    fill(result, Tensor::scalar(false, column.dtype()));
  }
  copy_runs(column, 0, result, 0, runs);
  return result;
}

Tensor sliced(const Tensor& column, const std::vector<Selection>& selections) {
  if (std::ssize(selections) > column.rank()) {
    throw IndexError("there are slices for {} axes, but the column is {}", selections.size(), column.type());
  }
  if (selections.empty()) return column;
  Type type = column.type();
  std::vector<Runs> runs;
  for (int64_t axis = 0; axis < std::ssize(selections); ++axis) {
    const Runs& kept = runs.emplace_back(runs_of(selections[axis], column.dim(axis)));
    type.shape[axis] = kept.empty() ? 0 : kept.back().to + kept.back().count;
  }
  Tensor result = Tensor::empty(std::move(type));
  copy_runs(column, 0, result, 0, runs);
  return result;
}

Row unique(const Tensor& column) {
  const int64_t count = column.size();
  if (count > std::numeric_limits<std::int32_t>::max()) {
    throw ValueError("{} has more elements than Int32 can count", column.type());
  }
  const Tensor keys = comparable_by_bytes(column);
  const int64_t item = itemsize(keys.dtype());
  const Tensor positions = Tensor::empty({DType::Int32, {count}});
  std::unordered_map<std::string_view, std::int32_t> seen;
  std::vector<int64_t> firsts;
  std::vector<std::int32_t> counts;
  for (int64_t i = 0; i < count; ++i) {
    const std::string_view key = holds_strings(keys.dtype())
                                     ? std::string_view(keys.data<std::string>()[i])
                                     : std::string_view(keys.data<char>() + i * item, item);
    const auto [entry, is_new] = seen.try_emplace(key, static_cast<std::int32_t>(firsts.size()));
    if (is_new) {
      firsts.push_back(i);
      counts.push_back(0);
    }
    ++counts[entry->second];
    positions.data<std::int32_t>()[i] = entry->second;
  }
  const Tensor values = Tensor::empty({column.dtype(), {std::ssize(firsts)}});
  for (int64_t i = 0; i < std::ssize(firsts); ++i) copy_run(column, firsts[i], values, i, 1);
  const Tensor tallies = Tensor::empty({DType::Int32, values.shape()});
  std::ranges::copy(counts, tallies.data<std::int32_t>());
  return {values, positions, tallies};
}

}  // namespace ascus::data
