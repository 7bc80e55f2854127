#include "io/models/portable.h"

#include <algorithm>
#include <limits>

#include "io/models/exporter.h"
#include "ops/alignment.h"
#include "ops/assembly.h"
#include "ops/attention.h"
#include "ops/batching.h"
#include "ops/check.h"
#include "ops/coordinates.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementary.h"
#include "ops/elementwise.h"
#include "ops/gather_family.h"
#include "ops/interpolation.h"
#include "ops/neural.h"
#include "ops/order.h"
#include "ops/quantized.h"
#include "ops/reduce.h"
#include "ops/scan.h"
#include "ops/view_family.h"
#include "ops/window_family.h"

namespace ascus::io {
namespace {

Tensor flat(const Tensor& x) { return reshape(x, {x.size()}); }
Tensor positions_in(const Shape& shape) { return reshape(iota(element_count(shape)), shape); }
Tensor integer(Dim size) { return size_as_scalar(size, DType::Int64); }
Tensor index_along(const Tensor& x, std::int64_t axis, Dim index) {
  return squeeze(narrow(x, axis, index, 1), {axis});
}

/// `x` moved `distance` places along `axis`, with `fill` where nothing arrives.
Tensor shifted(const Tensor& x, std::int64_t axis, std::int64_t distance, double fill) {
  const std::int64_t gap = std::min<std::int64_t>(std::abs(distance), x.dim(axis));
  const Tensor filling = constant(narrow(x, axis, 0, gap).type(), fill);
  const Tensor kept = narrow(x, axis, distance < 0 ? gap : 0, x.dim(axis) - gap);
  return concatenate(distance < 0 ? Tensors{kept, filling} : Tensors{filling, kept}, axis);
}

Tensors lower(const Identity& /*primitive*/, Inputs in) { return {in[0]}; }

Tensors lower(const Slice& primitive, Inputs in) {
  Box forwards = primitive.box;
  Axes reversed;
  for (std::int64_t axis = 0; axis < in[0].rank(); ++axis) {
    if (forwards.steps[axis] > 0) continue;
    forwards.starts[axis] += (forwards.sizes[axis] - 1) * forwards.steps[axis];
    forwards.steps[axis] = -forwards.steps[axis];
    reversed.push_back(axis);
  }
  return {flip(slice(in[0], forwards), reversed)};
}

/// Joins the update to what lies before and after it, an axis at a time.
Tensor surrounded(const Tensor& x, const Box& box, const Tensor& update, std::int64_t axis) {
  if (axis == x.rank()) return update;
  if (takes_whole(box, x.shape(), axis)) return surrounded(x, box, update, axis + 1);
  const Dim end = box.starts[axis] + box.sizes[axis];
  Tensors parts{surrounded(narrow(x, axis, box.starts[axis], box.sizes[axis]), box, update, axis + 1)};
  if (!is_same(box.starts[axis], 0)) parts.insert_at(0, narrow(x, axis, 0, box.starts[axis]));
  if (!is_same(end, x.dim(axis))) parts.push_back(narrow(x, axis, end, x.dim(axis) - end));
  return concatenate(parts, axis);
}

Tensor scattered(const Tensor& x, const Tensor& positions, const Tensor& updates, ScatterMode mode) {
  const Tensor values = flat(broadcast_to(updates, positions.shape()));
  return reshape(apply<Scatter>({flat(x), flat(positions), values}, Indexing{0, 0, false}, mode), x.shape());
}

Tensors lower(const UpdateSlice& primitive, Inputs in) {
  const Box& box = primitive.box;
  if (std::ranges::count(box.steps, 1) == in[0].rank())
    return {surrounded(in[0], box, broadcast_to(in[1], box.sizes), 0)};
  return {scattered(in[0], slice(positions_in(in[0].shape()), box), in[1], ScatterMode::Replace)};
}

Tensors lower(const Gather& primitive, Inputs in) {
  const auto [axis, batch_dims, allows_negative] = primitive.indexing;
  const Shape& shape = in[0].shape();
  const Dim lines = element_count(shape.slice(0, axis));
  const Shape batch = shape.slice(0, batch_dims);
  const Shape picks = in[1].shape().slice(batch_dims, in[1].shape().size());
  const Tensor starts =
      reshape(iota(lines) * integer(shape[axis]), joined(shape.slice(0, axis), Shape(picks.size(), 1)));
  const Tensor indices =
      reshape(from_start(in[1], shape[axis]), joined(joined(batch, Shape(axis - batch_dims, 1)), picks));
  const Tensor rows = reshape(in[0], prepend(lines * shape[axis], shape.slice(axis + 1, shape.size())));
  return {apply<Gather>({rows, starts + indices}, Indexing{0, 0, false})};
}

Tensors lower(const Scatter& primitive, Inputs in) {
  const Tensor positions = apply<Gather>({positions_in(in[0].shape()), in[1]}, primitive.indexing);
  return {scattered(in[0], positions, in[2], primitive.mode)};
}

Tensors lower(const Unpool& primitive, Inputs in) {
  const Type result = primitive.infer(in)[0];
  const Shape rows{in[0].dim(0) * in[0].dim(1), element_count(spatial_axes(in[0].shape()))};
  const Tensor within = reshape(cast(in[1], DType::Int64), rows);
  const Tensor zero = scalar_like(within, 0);
  const Tensor starts = expand_dims(iota(rows[0]), 1) * integer(element_count(primitive.spatial));
  const Tensor values = where(less(within, zero), scalar_like(in[0], 0), reshape(in[0], rows));
  return {scattered(constant(result, false), starts + maximum(within, zero), values, ScatterMode::Add)};
}

/// The weight's gradient is a convolution in which images and channels change places, as do strides and
/// dilations.
Tensors lower(const Conv& primitive, Inputs in) {
  if (primitive.role != Conv::Role::Weight) return {};
  const auto& [strides, dilations, before, after] = primitive.sliding;
  const Dim groups = primitive.groups;
  const Tensor images = merge_axes(swapaxes(unmerge_axis(in[0], 1, groups, primitive.shape[1]), 0, 2), 1);
  const Tensor sums =
      swapaxes(conv(images, swapaxes(in[1], 0, 1), {dilations, strides, before, after}, groups), 0, 1);
  return {slice(sums, Box::whole(primitive.shape))};
}

/// By doubling: after each round, every element has taken in twice as many before it.
Tensors lower(const Recurrence& primitive, Inputs in) {
  const auto& axis = primitive.axis;
  if (in.size() == 1 || in[0].dim(axis).is_symbolic()) return {};
  Tensor terms = in[0];
  Tensor factors = in[1];
  for (std::int64_t done = 1; done < terms.dim(axis); done *= 2) {
    const std::int64_t distance = primitive.reverse ? -done : done;
    terms = terms + shifted(shifted(factors, axis, -distance, 0) * terms, axis, distance, 0);
    factors = factors * shifted(factors, axis, distance, 1);
  }
  return {terms};
}

Tensors lower(const RunningExtreme& primitive, Inputs in) {
  const auto& axis = primitive.axis;
  if (in[0].dim(axis).is_symbolic()) return {};
  Shape line(in[0].rank() - axis, 1);
  line[0] = in[0].dim(axis);
  Tensor best = in[0];
  Tensor places = broadcast_to(positions_in(line), best.shape());
  for (std::int64_t done = 1; done < line[0]; done *= 2) {
    const Tensor earlier_ones = maximum(iota(line[0]) - static_cast<double>(done), integer(0));
    const Tensor earlier = gather(best, earlier_ones, axis);
    const Tensor holds = primitive.largest ? less_equal(earlier, best) : less_equal(best, earlier);
    const Tensor stays = logical_or(holds, not_equal(best, best));
    places = where(stays, places, gather(places, earlier_ones, axis));
    best = where(stays, best, earlier);
  }
  return {places};
}

Tensors lower(const SearchSorted& primitive, Inputs in) {
  const Tensor sequence = expand_dims(in[0], -2);
  const Tensor values = expand_dims(in[1], -1);
  // NaN comes last.
  const Tensor is_before =
      primitive.right ? logical_or(less_equal(sequence, values), not_equal(values, values))
                      : logical_and(logical_not(less_equal(values, sequence)), equal(sequence, sequence));
  return {sum(is_before, {-1})};
}

Tensors lower(const FlatPositions& primitive, Inputs in) {
  Tensor positions = constant(primitive.infer(in)[0], false);
  for (std::int64_t axis = 0; axis < std::ssize(primitive.shape); ++axis) {
    const Dim size = primitive.shape[axis];
    positions = positions * integer(size) + from_start(index_along(in[0], -1, axis), size);
  }
  return {positions};
}

Tensors lower(const SparseProduct& primitive, Inputs in) {
  const Tensor terms = expand_dims(in[2], 1) * gather(in[3], in[1], 0);
  return {scatter(constant(primitive.infer(in)[0], false), in[0], terms, ScatterMode::Add, 0)};
}

Tensors lower(const SampledProduct& /*primitive*/, Inputs in) {
  return {sum(gather(in[2], in[0], 0) * gather(in[3], in[1], 0), {-1})};
}

/// The row of each point's pixel at one corner of its cell, and that pixel's weight: zero if it lies outside.
Tensors corner_of(const Interpolate& primitive, const Shape& images, Inputs in, std::int64_t corner) {
  const auto is_within = [](const Tensor& place, Dim size) {
    return logical_and(less_equal(scalar_like(place, 0), place),
                       less(place, size_as_scalar(size, place.dtype())));
  };
  Tensor row = expand_dims(cast(in[1], DType::Float64), 1);
  const Tensor zero = scalar_like(row, 0);
  Tensor exists = is_within(row, images[0]);
  Tensor weight = scalar_like(row, 1);
  for (std::int64_t axis = 0; axis < std::ssize(images) - 2; ++axis) {
    const auto side = static_cast<double>((corner >> axis) & 1);
    const Tensor coordinate = index_along(in[2], 2, axis);
    const Tensor place = floor(coordinate) + side;
    exists = logical_and(exists, is_within(place, images[axis + 2]));
    row = row * size_as_scalar(images[axis + 2], DType::Float64) + place;
    weight = ((primitive.slopes >> axis) & 1) != 0 ? weight * (2 * side - 1)
                                                   : weight * (1 - abs(coordinate - place));
  }
  return {cast(where(exists, row, zero), DType::Int64),
          expand_dims(cast(where(exists, weight, zero), in[0].dtype()), -1)};
}

Tensors lower(const Interpolate& primitive, Inputs in) {
  const Shape& images = primitive.transposed ? primitive.shape : in[0].shape();
  const Shape rows{images[0] * element_count(spatial_axes(images)), images[1]};
  const Tensor given = moveaxis(in[0], 1, -1);
  Tensor total = primitive.transposed ? constant({given.dtype(), rows}, false) : scalar_like(given, 0);
  for (std::int64_t corner = 0; corner < std::int64_t{1} << (images.size() - 2); ++corner) {
    const Tensors at = corner_of(primitive, images, in, corner);
    total = primitive.transposed ? scatter(total, at[0], given * at[1], ScatterMode::Add, 0)
                                 : total + gather(reshape(given, rows), at[0], 0) * at[1];
  }
  if (primitive.transposed)
    total = reshape(total, joined(prepend(images[0], spatial_axes(images)), {images[1]}));
  return {moveaxis(total, -1, 1)};
}

Tensors lower(const PathSums& primitive, Inputs in) {
  using enum PathSums::Form;
  if (in[0].dim(-2).is_symbolic()) return {};
  Tensors steps = unstack(in[0], -2);
  const Tensors moves = unstack(in[1], -3);
  const std::int64_t states = in[0].rank() - 2;
  for (std::size_t done = 1; done < steps.size(); ++done) {
    for (std::int64_t reach = 0; reach < in[1].dim(-1); ++reach) {
      const std::size_t later = primitive.form == Transposed ? steps.size() - done : done;
      const Tensor move = index_along(moves[later], -1, reach);
      Tensor& before = steps[later - 1];
      Tensor& after = steps[later];
      if (primitive.form == Transposed) before = before + shifted(move * after, states, -reach, 0);
      if (primitive.form == Linear) after = after + move * shifted(before, states, reach, 0);
      if (primitive.form == Logarithmic)
        after =
            logaddexp(after, move + shifted(before, states, reach, -std::numeric_limits<double>::infinity()));
    }
  }
  return {stack(steps, -2)};
}

/// An index out of range is the one error that every runtime raises.
Tensors lower(const Check& /*primitive*/, Inputs in) {
  const Tensor index = expand_dims(cast(logical_not(in[0]), DType::Int64), 0);
  const Tensor one = apply<Gather>({constant({DType::Int32, {1}}, true), index}, Indexing{0, 0, false});
  return {cast(reshape(one, {}), DType::Bool)};
}

/// With a whole softmax, by which runtimes know attention, as Ascus does.
Tensors lower(const Attention& primitive, Inputs in) {
  using enum Attention::Position;
  if (is_half(in[kQuery].dtype())) return {};
  Tensor scores = matmul(in[kQuery], swapaxes(in[kKey], -1, -2)) * in[kScale];
  if (in.size() > kFill) {
    scores = where(cast(in[kMask], DType::Bool), in[kFill], scores);
  } else if (in.size() > kMask) {
    scores = scores + in[kMask];
  }
  return {matmul(softmax(scores, -1), in[kValue]), primitive.decompose(in)[1]};
}

Tensors lower(const QuantizedProduct& primitive, Inputs in) { return {primitive.emulate(in)}; }

template <class... Primitives>
Tensors lower_any_of(const Primitive& primitive, Inputs inputs) {
  Tensors results;
  const auto attempt = [&](const auto* known) {
    if (known != nullptr) results = lower(*known, inputs);
  };
  (attempt(dynamic_cast<const Primitives*>(&primitive)), ...);
  return results;
}

Tensors parts_of_split(const Primitive& primitive, const Tensor& x) {
  const Settings settings = settings_of(primitive);
  Tensors parts;
  Dim start = 0;
  for (const Dim size : settings.at("sizes").sizes())
    parts.push_back(narrow(x, settings.at("axis").integer(), std::exchange(start, start + size), size));
  return parts;
}

Tensor main_diagonal(const Tensor& x) {
  const Tensor rows = merge_axes(x, x.shape().size() - 2);
  return gather(rows, iota(x.dim(-1)) * integer(x.dim(-1) + 1), -1);
}

}  // namespace

bool takes_whole(const Box& box, const Shape& shape, std::size_t axis) {
  return box.steps[axis] == 1 && is_same(box.starts[axis], 0) && is_same(box.sizes[axis], shape[axis]);
}

Axes flipped_axes(const Box& box, const Shape& shape) {
  Axes axes;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (takes_whole(box, shape, axis)) continue;
    if (box.steps[axis] != -1 || !is_same(box.sizes[axis], shape[axis])) return {};
    axes.push_back(axis);
  }
  return axes;
}

Tensor from_start(const Tensor& indices, Dim size) {
  return where(less(indices, integer(0)), indices + integer(size), indices);
}

Tensors in_plainer_ops(const Primitive& primitive, Inputs inputs) {
  if (primitive.name() == "barrier") return {inputs[0]};
  if (primitive.name() == "split") return parts_of_split(primitive, inputs[0]);
  if (primitive.name() == "diagonal") return {main_diagonal(inputs[0])};
  return lower_any_of<Identity, Slice, UpdateSlice, Gather, Scatter, Unpool, Conv, Recurrence, RunningExtreme,
                      SearchSorted, FlatPositions, SparseProduct, SampledProduct, Interpolate, PathSums,
                      Check, Attention, QuantizedProduct>(primitive, inputs);
}

}  // namespace ascus::io
