#include "ops/order.h"

#include "core/dimensions.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/elementwise.h"

namespace ascus {

PrimitivePtr ArgSort::resized(const Sizes& sizes) const {
  return std::make_shared<ArgSort>(axis, descending, sizes(count));
}

Types ArgSort::infer(Inputs inputs) const {
  Shape shape = inputs[0].shape();
  shape[axis] = count;
  return {{DType::Int64, shape}};
}

Tensors ArgSort::batch(const Batch& batch) const {
  return {apply<ArgSort>({batch.inputs[0]}, axis + 1, descending, count)};
}

Tensors RunningExtreme::batch(const Batch& batch) const {
  return {apply<RunningExtreme>({batch.inputs[0]}, axis + 1, largest)};
}

Tensors SearchSorted::batch(const Batch& batch) const { return ascus::bind(*this, all_mapped(batch)); }

void require_ordered(const Tensor& x, std::string_view op) {
  if (x.dtype() > DType::Float64) throw TypeError("{}: the elements of {} have no order", op, x.type());
}

Tensor argsort(const Tensor& x, std::int64_t axis, bool descending, Dim count) {
  require_ordered(x, "sort");
  const std::int64_t along = normalize_axis(axis, x.rank(), "sort");
  if (count < 0 || count > x.dim(along)) {
    throw ValueError("topk: cannot take {} elements from axis {} of {}", count, along, x.type());
  }
  return apply<ArgSort>({x}, along, descending, count);
}

Tensor searchsorted(const Tensor& sequence, const Tensor& values, bool right) {
  constexpr std::string_view kName = "searchsorted";
  require_ordered(sequence, kName);
  require_ordered(values, kName);
  const auto batch_of = [](const Tensor& x) { return x.shape().slice(0, x.shape().size() - 1); };
  if (sequence.rank() == 0 || values.rank() == 0 || batch_of(sequence) != batch_of(values)) {
    throw ValueError("{}: the sequence {} and the values {} must agree in all axes but their last", kName,
                     sequence.type(), values.type());
  }
  const DType dtype = promote(sequence.dtype(), values.dtype(), kName);
  return apply<SearchSorted>({cast(sequence, dtype), cast(values, dtype)}, right);
}

}  // namespace ascus
