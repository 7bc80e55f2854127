#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "io/mindir/operators.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/coordinates.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/order.h"
#include "ops/search.h"
#include "ops/variable.h"
#include "ops/view.h"

namespace ascus::io::mindir {
namespace {

/// An operator gives no more tensors than this.
constexpr std::int64_t kMostParts = 1 << 16;

/// Sets `box` along one axis as Python would for `start:stop:step`, where either end may be absent.
void cut_axis(Box& box, std::size_t axis, std::optional<Dim> start, std::optional<Dim> stop,
              std::int64_t step) {
  if (step == 0) throw ValueError("a step is zero");
  const Dim size = box.sizes[axis];
  if (!start && !stop && step == 1) return;
  const Dim lowest = step > 0 ? 0 : -1;
  const Dim highest = size + lowest;
  const auto placed = [&](Dim end) { return std::clamp<Dim>(end < 0 ? end + size : end, lowest, highest); };
  const auto [near, far] = step > 0 ? std::pair(lowest, highest) : std::pair(highest, lowest);
  const Dim first = start ? placed(*start) : near;
  const Dim last = stop ? placed(*stop) : far;
  const Dim span = step > 0 ? last - first : first - last;
  box.sizes[axis] = span > 0 ? (span - 1) / std::abs(step) + 1 : Dim(0);
  box.starts[axis] = span > 0 ? first : Dim(0);
  box.steps[axis] = step;
}

Item strided_slice(const Operands& in) {
  const Tensor x = in.tensor(0);
  const Shape starts = in[1].sizes();
  const Shape stops = in[2].sizes();
  const Ints steps = in[3].integers();
  if (stops.size() != starts.size() || steps.size() != starts.size() || starts.size() > 62)
    throw ValueError("its starts, stops and steps differ in number");
  const auto has = [&](std::size_t position, std::string_view mask, std::size_t i) {
    return ((in.setting(position, mask, 0).integer() >> i) & 1) != 0;
  };
  Box box = Box::whole(x.shape());
  Shape shape;
  std::int64_t axis = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (has(6, "ellipsis_mask", i)) {
      std::int64_t later = 0;
      for (std::size_t j = i + 1; j < starts.size(); ++j) later += has(7, "new_axis_mask", j) ? 0 : 1;
      while (axis < x.rank() - later) shape.push_back(x.dim(axis++));
    } else if (has(7, "new_axis_mask", i)) {
      shape.push_back(1);
    } else if (axis >= x.rank()) {
      throw IndexError("too many indices for {}", x.type());
    } else if (has(8, "shrink_axis_mask", i)) {
      box.starts[axis] = starts[i] < 0 ? starts[i] + x.dim(axis) : starts[i];
      box.sizes[axis++] = 1;
    } else {
      cut_axis(box, axis, has(4, "begin_mask", i) ? std::nullopt : std::optional(starts[i]),
               has(5, "end_mask", i) ? std::nullopt : std::optional(stops[i]), steps[i]);
      shape.push_back(box.sizes[axis++]);
    }
  }
  return reshape(slice(x, box), joined(shape, x.shape().slice(axis, x.shape().size())));
}

Item sliced(const Operands& in) {
  Tensor x = in.tensor(0);
  const Shape starts = in[1].sizes();
  const Shape sizes = in[2].sizes();
  if (std::ssize(starts) != x.rank() || sizes.size() != starts.size())
    throw ValueError("needs a start and a size for each axis");
  for (std::int64_t axis = 0; axis < std::ssize(starts); ++axis)
    x = narrow(x, axis, starts[axis], sizes[axis] == -1 ? x.dim(axis) - starts[axis] : sizes[axis]);
  return x;
}

Item broadcast(const Operands& in) {
  const Tensor x = in.tensor(0);
  Shape shape = in.setting(1, "shape").sizes();
  for (std::int64_t back = 1; back <= std::min<std::int64_t>(x.rank(), std::ssize(shape)); ++back) {
    if (Dim& size = shape[shape.size() - back]; size.bits() == -1) size = x.dim(-back);
  }
  return broadcast_to(x, shape);
}

Item tiled(const Operands& in) {
  const Tensor x = in.tensor(0);
  Shape counts = in[1].sizes();
  Shape shape = x.shape();
  while (counts.size() < shape.size()) counts.insert_at(0, 1);
  while (shape.size() < counts.size()) shape.insert_at(0, 1);
  Shape once;
  Shape repeated;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    once.append(Shape{1, shape[axis]});
    repeated.append(Shape{counts[axis], shape[axis]});
    shape[axis] *= counts[axis];
  }
  return reshape(broadcast_to(reshape(x, once), repeated), shape);
}

Item squeezed(const Operands& in) {
  const Tensor x = in.tensor(0);
  Axes axes = in.setting(1, "axis", Items()).integers();
  if (!axes.empty()) return squeeze(x, axes);
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == 1) axes.push_back(axis);
  }
  return squeeze(x, axes);
}

Item split_evenly(const Operands& in) {
  const Tensor x = in.tensor(0);
  const std::int64_t axis = normalize_axis(in.setting(1, "axis", 0).integer(), x.rank(), "Split");
  const std::int64_t count = in.setting(2, "output_num", 1).integer();
  if (count < 1 || count > kMostParts) throw ValueError("cannot make {} parts", count);
  return Item::tuple(split(x, Shape(count, x.dim(axis) / count), axis));
}

Item unstacked(const Operands& in) {
  const Tensor x = in.tensor(0);
  const std::int64_t axis = normalize_axis(in.setting(1, "axis", 0).integer(), x.rank(), "Unstack");
  if (x.dim(axis) > kMostParts) throw ValueError("cannot make {} parts", x.dim(axis));
  return Item::tuple(unstack(x, axis));
}

Item rolled(const Operands& in) {
  Tensor x = in.tensor(0);
  const Ints shifts = in.setting(1, "shift").integers();
  const Axes axes = in.setting(2, "axis").integers();
  if (shifts.size() != axes.size()) throw ValueError("needs an axis for each shift");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t axis = normalize_axis(axes[i], x.rank(), "Roll");
    const Dim moved = (shifts[i] % x.dim(axis) + x.dim(axis)) % x.dim(axis);
    const Tensors parts = split(x, {x.dim(axis) - moved, moved}, axis);
    x = concatenate(Tensors{parts[1], parts[0]}, axis);
  }
  return x;
}

/// One axis, by `fill` or by the elements that `mode` picks. A negative width cuts.
Tensor padded(Tensor x, std::int64_t axis, Dim before, Dim after, std::string_view mode, const Tensor& fill) {
  if (before < 0 || after < 0) {
    const Dim lost = std::max<Dim>(-before, 0);
    x = narrow(x, axis, lost, x.dim(axis) - lost + std::min<Dim>(after, 0));
    before = std::max<Dim>(before, 0);
    after = std::max<Dim>(after, 0);
  }
  if (before == 0 && after == 0) return x;
  Box inner = Box::whole(x.shape());
  Shape shape = x.shape();
  inner.starts[axis] = before;
  shape[axis] += before + after;
  if (mode == "constant")
    return update_slice(broadcast_to(cast(reshape(fill, {}), x.dtype()), shape), inner, x);
  const Tensor place = iota(shape[axis]) - size_as_scalar(before, DType::Int64);
  const Tensor last = size_as_scalar(x.dim(axis) - 1, DType::Int64);
  const Tensor zero = scalar_like(place, 0);
  if (mode == "edge") return gather(x, minimum(maximum(place, zero), last), axis);
  if (mode == "circular") return gather(x, remainder(place, last + 1), axis);
  if (mode != "reflect" && mode != "symmetric") throw ValueError("has the unknown mode '{}'", mode);
  const double repeats = mode == "symmetric" ? 1 : 0;
  return gather(
      x,
      where(less(place, zero), -place - repeats, where(less(last, place), 2 * last + repeats - place, place)),
      axis);
}

/// With a pair of widths for each axis.
Item padded_by_pairs(const Tensor& x, const Item& pairs, std::string_view mode) {
  const Items listed =
      pairs.as<Items>() != nullptr ? pairs.items() : Item::tuple(unstack(pairs.tensor(), 0)).items();
  if (std::ssize(listed) != x.rank()) throw ValueError("needs two widths for each axis of {}", x.type());
  Tensor result = x;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    const Shape widths = listed[axis].sizes();
    if (widths.size() != 2) throw ValueError("needs two widths for each axis of {}", x.type());
    result = padded(result, axis, widths[0], widths[1], mode, scalar_like(x, 0));
  }
  return result;
}

/// With widths from the last axis on.
Item padded_from_last(const Operands& in) {
  Tensor x = in.tensor(0);
  const Shape widths = in[1].sizes();
  const std::int64_t count = std::ssize(widths) / 2;
  if (count > x.rank()) throw ValueError("has too many widths for {}", x.type());
  const bool pairs = in.attribute("paddings_contiguous", true).flag();
  const Tensor fill = in.optional(2) ? in.tensor(2) : scalar_like(x, 0);
  for (std::int64_t i = 0; i < count; ++i) {
    x = padded(x, x.rank() - 1 - i, widths[pairs ? 2 * i : i], widths[pairs ? 2 * i + 1 : count + i],
               in.attribute("mode", std::string("constant")).string(), fill);
  }
  return x;
}

Item gathered_along(const Operands& in) {
  const Tensor indices = in.tensor(2);
  const std::int64_t axis = normalize_axis(in[1].integer(), indices.rank(), "GatherD");
  Tensor x = in.tensor(0);
  for (std::int64_t other = 0; other < indices.rank(); ++other) {
    if (other != axis) x = narrow(x, other, 0, indices.dim(other));
  }
  return take_along_axis(x, indices, axis);
}

/// `x` with the axes that coordinates address made one, and their positions in that.
Tensors addressed(const Tensor& x, const Tensor& coordinates) {
  if (coordinates.rank() == 0 || coordinates.dim(-1) > x.rank())
    throw ValueError("{} cannot be coordinates in {}", coordinates.type(), x.type());
  const std::int64_t count = coordinates.dim(-1);
  const Shape leading = x.shape().slice(0, count);
  return {reshape(x, prepend(element_count(leading), x.shape().slice(count, x.shape().size()))),
          flat_positions(coordinates, leading, true)};
}

template <ScatterMode Mode>
Item scattered(const Operands& in) {
  const Tensors parts = addressed(in.tensor(0), in.tensor(1));
  return reshape(scatter(parts[0], parts[1], in.tensor(2), Mode, 0), in.tensor(0).shape());
}

Items sorted(const Tensor& x, std::int64_t axis, bool descending, std::optional<Dim> count) {
  axis = normalize_axis(axis, x.rank(), "sort");
  const Tensor order = argsort(x, axis, descending, count.value_or(x.dim(axis)));
  return {take_along_axis(x, order, axis), cast(order, DType::Int32)};
}

Item coordinates_of_true(const Operands& in) {
  const Tensor x = in.tensor(0);
  Tensor rest = true_positions(cast(x, DType::Bool));
  Tensors columns(x.rank());
  for (std::int64_t axis = x.rank(); axis-- > 0;) {
    columns[axis] = remainder(rest, size_as_scalar(x.dim(axis), DType::Int64));
    rest = floor_divide(rest, size_as_scalar(x.dim(axis), DType::Int64));
  }
  return stack(columns, 1);
}

template <bool IsUpper>
Item triangle(const Operands& in) {
  const Tensor x = in.tensor(0);
  if (x.rank() < 2) throw ValueError("needs matrices, but got {}", x.type());
  const Tensor heights = iota(x.dim(-1)) - expand_dims(iota(x.dim(-2)), 1);
  const Tensor diagonal = in.setting(1, "diagonal", 0).tensor();
  return where(IsUpper ? greater_equal(heights, diagonal) : less_equal(heights, diagonal), x,
               scalar_like(x, 0));
}

Item range(const Operands& in) {
  if (is_floating(in.tensor(0).dtype())) {
    if (in[2].real() == 0) throw ValueError("a step is zero");
    const double count = std::clamp(std::ceil((in[1].real() - in[0].real()) / in[2].real()), 0.0, 1e18);
    return in.tensor(0) +
           iota(std::isnan(count) ? 0 : static_cast<std::int64_t>(count), in.tensor(0).dtype()) *
               in.tensor(2);
  }
  const Dim step = in[2].size();
  if (step == 0) throw ValueError("a step is zero");
  const Dim count = (in[1].size() - in[0].size() + step - (step > 0 ? 1 : -1)) / step;
  return in.tensor(0) + iota(std::max<Dim>(count, 0), in.tensor(0).dtype()) * in.tensor(2);
}

template <bool Value>
Item filled(const Operands& in) {
  const Item dtype = in.setting(1, "dtype", {});
  return full({dtype.is_none() ? DType::Float32 : dtype_from(dtype), in[0].sizes()}, Value);
}

Item item_at(const Operands& in) {
  const Items& items = in[0].items();
  const std::int64_t index = in[1].integer();
  if (index < -std::ssize(items) || index >= std::ssize(items))
    throw IndexError("index {} is out of range for {} items", index, items.size());
  return items[index < 0 ? index + items.size() : index];
}

template <Tensor (*Combine)(const Tensor&, const Tensor&)>
Item assigned(const Operands& in) {
  const auto* const weight = in[0].as<VariablePtr>();
  if (weight == nullptr) throw TypeError("writes to what is not a weight");
  const Tensor old = (*weight)->read();
  (*weight)->write(Combine(old, in.beside(1, old)));
  return in[0];
}

Tensor second(const Tensor& /*old*/, const Tensor& value) { return value; }
Item same(const Operands& in) { return in.tensor(0); }
Item shape_of(const Operands& in) { return in.tensor(0).shape(); }
Item gathered(const Operands& in) {
  return gather(in.tensor(0), in.tensor(1), in[2].integer(), in.setting(3, "batch_dims", 0).integer());
}
Item stacked(const Operands& in) { return stack(in[0].tensors(), in.setting(1, "axis", 0).integer()); }

}  // namespace

Rules array_rules() {
  using In = const Operands&;
  // clang-format off
  return {
      {"TupleGetItem", item_at}, {"RealTupleGetItem", item_at}, {"tuple_getitem", item_at}, {"list_getitem", item_at},
      {"sequence_len", [](In in) -> Item { return std::ssize(in[0].items()); }},
      {"tuple_equal", [](In in) -> Item { return in[0].sizes() == in[1].sizes(); }},
      {"TensorToTuple", [](In in) -> Item { return in[0].sizes(); }},
      {"TupleToTensor", [](In in) -> Item { return in.optional(1) ? cast(in.tensor(0), dtype_from(in[1])) : in.tensor(0); }},
      {"Shape", shape_of}, {"TensorShape", [](In in) -> Item { return shape_of(in).tensor(); }},
      {"Rank", [](In in) -> Item { return in.tensor(0).rank(); }},
      {"Size", [](In in) -> Item { return in.tensor(0).size(); }},
      {"DType", [](In in) -> Item { return in.tensor(0).dtype(); }},
      {"Assign", assigned<second>}, {"AssignAdd", assigned<add>}, {"AssignSub", assigned<subtract>},

      {"Identity", same}, {"Contiguous", same}, {"TensorMove", of_one<copy>}, {"Clone", of_one<copy>},
      {"StopGradient", of_one<stop_gradient>}, {"stop_gradient", of_one<stop_gradient>},
      {"Reshape", [](In in) -> Item { return reshape(in.tensor(0), in[1].sizes()); }},
      {"Flatten", [](In in) -> Item { return reshape(in.tensor(0), {in.tensor(0).rank() > 0 ? in.tensor(0).dim(0) : Dim(1), -1}); }},
      {"ExpandDims", [](In in) -> Item { return expand_dims(in.tensor(0), in[1].integer()); }},
      {"Transpose", [](In in) -> Item { return transpose(in.tensor(0), in[1].integers()); }},
      {"ReverseV2", [](In in) -> Item { return flip(in.tensor(0), in.setting(1, "axis").integers()); }},
      {"Squeeze", squeezed}, {"BroadcastTo", broadcast}, {"Tile", tiled}, {"Roll", rolled},
      {"StridedSlice", strided_slice}, {"Slice", sliced}, {"Split", split_evenly}, {"Unstack", unstacked},
      {"Concat", [](In in) -> Item { return concatenate(in[0].tensors(), in.setting(1, "axis", 0).integer()); }},
      {"Stack", stacked}, {"Pack", stacked},
      {"Pad", [](In in) { return padded_by_pairs(in.tensor(0), in.setting(1, "paddings"), "constant"); }},
      {"MirrorPad", [](In in) { return padded_by_pairs(in.tensor(0), in[1], in.attribute("mode").string() == "REFLECT" ? "reflect" : "symmetric"); }},
      {"PadV3", padded_from_last},

      {"Gather", gathered}, {"GatherV2", gathered}, {"GatherD", gathered_along},
      {"GatherNd", [](In in) -> Item { const Tensors parts = addressed(in.tensor(0), in.tensor(1)); return gather(parts[0], parts[1], 0); }},
      {"TensorScatterUpdate", scattered<ScatterMode::Replace>}, {"TensorScatterAdd", scattered<ScatterMode::Add>},
      {"TensorScatterMul", scattered<ScatterMode::Multiply>}, {"TensorScatterMax", scattered<ScatterMode::Max>},
      {"TensorScatterMin", scattered<ScatterMode::Min>},
      {"TopK", [](In in) -> Item { return sorted(in.tensor(0), -1, true, in[1].size()); }},
      {"Sort", [](In in) -> Item { return sorted(in.tensor(0), in.setting(1, "axis", -1).integer(), in.setting(2, "descending", false).flag(), {}); }},
      {"NonZero", coordinates_of_true}, {"Triu", triangle<true>}, {"Tril", triangle<false>},

      {"Range", range}, {"Zeros", filled<false>}, {"Ones", filled<true>},
      {"ZerosLike", of_one<zeros_like>}, {"OnesLike", of_one<ones_like>},
      {"FillV2", [](In in) -> Item { return broadcast_to(in.tensor(1), in[0].sizes()); }},
      {"OneHot", [](In in) -> Item { return moveaxis(where(one_hot(in.tensor(0), in[1].size()), in.tensor(2), in.tensor(3)), -1, in.setting(4, "axis", -1).integer()); }},
  };
  // clang-format on
}

}  // namespace ascus::io::mindir
