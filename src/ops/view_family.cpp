#include "ops/view_family.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "core/strides.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dividing.h"
#include "ops/reduce.h"

namespace ascus {

Types Reshape::infer(Inputs inputs) const { return {{inputs[0].dtype(), shape}}; }

std::optional<Placement> Reshape::place(const Shape& from, const Strides& strides,
                                        std::size_t /*index*/) const {
  std::optional<Strides> reshaped = reshape_strides(from, strides, shape);
  if (!reshaped) return std::nullopt;
  return Placement{std::move(*reshaped)};
}

Tensors Reshape::vjp(const Backward& backward) const {
  return {reshape(backward.cotangent(), backward.inputs[0].shape())};
}

Tensors Reshape::batch(const Batch& batch) const {
  return {reshape(batch.inputs[0], prepend(batch.size, shape))};
}

Types Transpose::infer(Inputs inputs) const {
  return {{inputs[0].dtype(), select(inputs[0].shape(), permutation)}};
}

std::optional<Placement> Transpose::place(const Shape& /*from*/, const Strides& strides,
                                          std::size_t /*index*/) const {
  return Placement{select(strides, permutation)};
}

Tensors Transpose::vjp(const Backward& backward) const {
  return {transpose(backward.cotangent(), inverse_permutation(permutation))};
}

Tensors Transpose::batch(const Batch& batch) const {
  return {transpose(batch.inputs[0], prepend(0, shifted(permutation)))};
}

Types Broadcast::infer(Inputs inputs) const { return {{inputs[0].dtype(), shape}}; }

std::optional<Placement> Broadcast::place(const Shape& from, const Strides& strides,
                                          std::size_t /*index*/) const {
  return Placement{broadcast_strides(from, strides, shape)};
}

Tensors Broadcast::vjp(const Backward& backward) const {
  return {sum_to(backward.cotangent(), backward.inputs[0].shape())};
}

Tensors Broadcast::batch(const Batch& batch) const {
  Tensor x = batch.inputs[0];
  while (x.shape().size() <= shape.size()) x = expand_dims(x, 1);
  return {broadcast_to(x, prepend(batch.size, shape))};
}

Types Slice::infer(Inputs inputs) const { return {{inputs[0].dtype(), box.sizes}}; }

std::optional<Placement> Slice::place(const Shape& /*from*/, const Strides& strides,
                                      std::size_t /*index*/) const {
  return box.place(strides);
}

Tensors Slice::vjp(const Backward& backward) const {
  return {update_slice(zeros_like(backward.inputs[0]), box, backward.cotangent())};
}

Tensors Slice::batch(const Batch& batch) const { return {slice(batch.inputs[0], box.batched(batch.size))}; }

Tensors Identity::batch(const Batch& batch) const { return ascus::bind(*this, batch.inputs); }

/// Runs of axes that hold the same elements on both sides are cut along the first axis of each.
std::optional<Division> Reshape::divide(Inputs inputs, const Types& results) const {
  const Shape& from = inputs[0].shape();
  Division division = additive(divide_leading(inputs, results, 0));
  std::int64_t before_from = 1;
  std::int64_t before_to = 1;
  for (std::size_t i = 0, j = 0; i < from.size() && j < shape.size();) {
    const bool starts_run = before_from == before_to && from[i] != 1 && shape[j] != 1;
    if (starts_run) division.operands[0][i] = division.results[0][j] = static_cast<std::int64_t>(j);
    if (from[i] == 1 || (shape[j] != 1 && before_from <= before_to)) {
      before_from *= from[i++];
    } else {
      before_to *= shape[j++];
    }
  }
  return division;
}

Tensors Reshape::apply_to(const Slices& slices) const {
  return {reshape(slices.inputs[0], slices.results[0].shape)};
}

std::optional<Division> Transpose::divide(Inputs /*inputs*/, const Types& /*results*/) const {
  return additive({.operands = {all_axes(permutation.size())}, .results = {permutation}});
}

std::optional<Division> Broadcast::divide(Inputs inputs, const Types& results) const {
  return divide_aligned(inputs, results);
}

Tensors Broadcast::apply_to(const Slices& slices) const {
  return {broadcast_to(slices.inputs[0], slices.results[0].shape)};
}

std::optional<Division> Slice::divide(Inputs inputs, const Types& results) const {
  return additive(divide_aligned(inputs, results, narrowed_axes(box, inputs[0].shape())));
}

Tensors Slice::apply_to(const Slices& slices) const {
  return {slice(slices.inputs[0], box_of_slice(box, slices.whole_operand, slices.inputs[0].shape()))};
}

}  // namespace ascus
