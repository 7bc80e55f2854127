#include "ops/assembly.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather_family.h"

namespace ascus {

Tensors UpdateSlice::vjp(const Backward& backward) const {
  const Tensor& g = backward.cotangent();
  return {backward.wanted[0] ? update_slice(g, box, scalar_like(g, 0)) : Tensor(),
          backward.wanted[1] ? slice(g, box) : Tensor()};
}

Tensors UpdateSlice::batch(const Batch& batch) const {
  const Tensors operands = all_mapped(batch);
  return {update_slice(operands[0], box.batched(batch.size), operands[1])};
}

Types Concatenate::infer(Inputs inputs) const {
  Type type = inputs[0].type();
  for (const Tensor& part : inputs.subspan(1)) {
    Shape expected = type.shape;
    if (part.rank() == type.rank()) expected[axis] = part.dim(axis);
    if (part.shape() != expected) {
      throw ValueError("concatenate: {} and {} must have the same shape, except along axis {}",
                       inputs[0].type(), part.type(), axis);
    }
    type.shape[axis] += part.dim(axis);
  }
  return {type};
}

Tensors Concatenate::vjp(const Backward& backward) const {
  Shape sizes;
  for (const Tensor& part : backward.inputs) sizes.push_back(part.dim(axis));
  return split(backward.cotangent(), sizes, axis);
}

Tensors Concatenate::batch(const Batch& batch) const { return {concatenate(all_mapped(batch), axis + 1)}; }

Tensor update_slice(const Tensor& x, const Box& box, const Tensor& update) {
  require_numbers(x, "update_slice");
  box.check(x.shape(), "update_slice");
  return apply<UpdateSlice>({x, broadcast_to(cast(update, x.dtype()), box.sizes)}, box);
}

Tensor pad(const Tensor& x, const Ints& before, const Ints& after, const Number& value) {
  const auto is_valid = [&](const Ints& widths) {
    return widths.size() == x.shape().size() && std::ranges::all_of(widths, [](Dim width) {
             return width >= 0 && width < (std::int64_t{1} << 60);
           });
  };
  if (!is_valid(before) || !is_valid(after)) {
    throw ValueError("pad: {} needs {} non-negative widths on each side, but got {} and {}", x.type(),
                     x.rank(), before, after);
  }
  Type padded = x.type();
  for (std::size_t axis = 0; axis < before.size(); ++axis) padded.shape[axis] += before[axis] + after[axis];
  Box box = Box::whole(x.shape());
  box.starts = before;
  return update_slice(constant(padded, value), box, x);
}

Tensor concatenate(Inputs parts, std::int64_t axis) {
  if (parts.empty()) throw ValueError("concatenate: needs at least one tensor");
  require_numbers(parts[0], "concatenate");
  DType dtype = parts[0].dtype();
  for (const Tensor& part : parts) dtype = promote(dtype, part.dtype(), "concatenate");
  Tensors promoted;
  for (const Tensor& part : parts) promoted.push_back(cast(part, dtype));
  return ascus::bind(*std::make_shared<Concatenate>(normalize_axis(axis, parts[0].rank(), "concatenate")),
                     promoted)[0];
}

Tensor stack(Inputs parts, std::int64_t axis) {
  if (parts.empty()) throw ValueError("stack: needs at least one tensor");
  const std::int64_t along = normalize_axis(axis, parts[0].rank() + 1, "stack");
  Tensors raised;
  for (const Tensor& part : parts) {
    if (part.shape() != parts[0].shape()) {
      throw ValueError("stack: {} and {} must have the same shape", parts[0].type(), part.type());
    }
    raised.push_back(expand_dims(part, along));
  }
  return concatenate(raised, along);
}

}  // namespace ascus
