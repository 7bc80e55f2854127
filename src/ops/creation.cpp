#include "ops/creation.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ascus {

Tensor constant(const Type& type, const Number& value) {
  return broadcast_to(Tensor::scalar(value, type.dtype), type.shape);
}

Tensor full(const Type& type, const Number& value) { return copy(constant(type, value)); }

Tensor iota(Dim count, DType dtype) {
  byte_count({DType::Int64, {count}});
  return cast(apply<Iota>({}, count), dtype);
}

Tensor one_hot(const Tensor& indices, Dim depth) {
  if (!is_integer(indices.dtype()))
    throw TypeError("one_hot: indices must be integers, but are {}", indices.type());
  // Float32 compares fastest, and tells integers apart up to 2^24.
  const DType compared = depth < (Dim{1} << 24) ? DType::Float32 : DType::Int64;
  return equal(expand_dims(cast(indices, compared), -1), iota(depth, compared));
}

}  // namespace ascus
