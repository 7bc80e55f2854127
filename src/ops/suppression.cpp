#include "ops/suppression.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/composite.h"
#include "ops/elementwise.h"

namespace ascus {

Tensors Suppress::batch(const Batch& batch) const { return ascus::bind(*this, all_mapped(batch)); }

Tensor suppress(const Tensor& rows, const Tensor& candidates, const Tensor& threshold, const Tensor& limit,
                bool are_boxes) {
  require_floating(rows, "suppress");
  const Shape& shape = candidates.shape();
  if (candidates.rank() == 0 || rows.shape() != joined(shape, {are_boxes ? Dim(4) : shape.back()})) {
    throw ValueError("suppress: {} does not have a row for each of the candidates {}", rows.type(),
                     candidates.type());
  }
  const Shape lists = shape.slice(0, shape.size() - 1);
  const Tensor wide = widen(rows);
  return apply<Suppress>(
      {wide, cast(candidates, DType::Bool), broadcast_to(cast(threshold, wide.dtype()), lists),
       broadcast_to(cast(limit, DType::Int64), lists)},
      are_boxes);
}

}  // namespace ascus
