#include "ops/coordinates.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

Tensor as_indices(const Tensor& x, std::string_view op) {
  if (!is_integer(x.dtype())) throw TypeError("{}: indices must be integers, but are {}", op, x.type());
  return cast(x, DType::Int64);
}

/// The one of the kernels' four dtypes that holds this one.
DType working_dtype(DType dtype) {
  if (!is_inexact(dtype)) return DType::Int64;
  if (is_complex(dtype)) return DType::Complex128;
  return dtype == DType::Float64 ? dtype : DType::Float32;
}

}  // namespace

Types FlatPositions::infer(Inputs inputs) const {
  // No tensor of this shape need exist, so only the positions must fit. Symbolic sizes come here again.
  std::int64_t count = 1;
  for (const Dim size : shape) {
    if (!size.is_symbolic() && (size < 0 || __builtin_mul_overflow(count, std::int64_t{size}, &count))) {
      throw ValueError("the shape {} has a negative size, or more elements than Int64 can number", shape);
    }
  }
  return {{DType::Int64, inputs[0].shape().slice(0, inputs[0].rank() - 1)}};
}

Tensors FlatPositions::batch(const Batch& batch) const { return ascus::bind(*this, batch.inputs); }

Tensors SparseProduct::vjp(const Backward& backward) const {
  const Inputs x = backward.inputs;
  const Tensor& g = backward.cotangent();
  Tensors gradients(4);
  if (backward.wanted[2]) gradients[2] = apply<SampledProduct>({x[0], x[1], g, conj(x[3])});
  if (backward.wanted[3]) gradients[3] = apply<SparseProduct>({x[1], x[0], conj(x[2]), g}, x[3].dim(0));
  return gradients;
}

Tensors SparseProduct::batch(const Batch& batch) const {
  const Tensors x = all_mapped(batch);
  const Tensor zeros = constant({x[3].dtype(), {batch.size, row_count, x[3].dim(2)}}, false);
  return {scatter(zeros, x[0], expand_dims(x[2], -1) * gather(x[3], x[1], 1, 1), ScatterMode::Add, 1, 1)};
}

Tensors SampledProduct::vjp(const Backward& backward) const {
  const Inputs x = backward.inputs;
  const Tensor& g = backward.cotangent();
  Tensors gradients(4);
  if (backward.wanted[2]) gradients[2] = apply<SparseProduct>({x[0], x[1], g, conj(x[3])}, x[2].dim(0));
  if (backward.wanted[3]) gradients[3] = apply<SparseProduct>({x[1], x[0], g, conj(x[2])}, x[3].dim(0));
  return gradients;
}

Tensors SampledProduct::batch(const Batch& batch) const {
  const Tensors x = all_mapped(batch);
  return {sum(gather(x[2], x[0], 1, 1) * gather(x[3], x[1], 1, 1), {2})};
}

Tensor flat_positions(const Tensor& coordinates, const Shape& shape, bool allows_negative) {
  if (coordinates.rank() == 0 || coordinates.shape().back() != std::ssize(shape)) {
    throw ValueError("{} does not hold coordinates into the shape {}", coordinates.type(), shape);
  }
  return apply<FlatPositions>({as_indices(coordinates, "coordinates")}, shape, allows_negative);
}

Tensor sparse_product(const Tensor& rows, const Tensor& columns, const Tensor& values, const Tensor& dense,
                      Dim row_count) {
  constexpr std::string_view kOp = "sparse product";
  if (values.rank() != 1 || rows.shape() != values.shape() || columns.shape() != values.shape() ||
      dense.rank() != 2) {
    throw ValueError("{}: needs three vectors of one length and a matrix, but got {}, {}, {} and {}", kOp,
                     rows.type(), columns.type(), values.type(), dense.type());
  }
  const DType dtype = promote(values.dtype(), dense.dtype(), kOp);
  const DType working = working_dtype(dtype);
  check_addressable({working, {row_count, dense.dim(1)}});
  return cast(apply<SparseProduct>({as_indices(rows, kOp), as_indices(columns, kOp), cast(values, working),
                                    cast(dense, working)},
                                   row_count),
              dtype);
}

}  // namespace ascus
