#include "ops/dot.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dividing.h"
#include "ops/elementwise.h"
#include "ops/matrices.h"
#include "ops/reduce.h"
#include "ops/view.h"
#include "ops/widened.h"

namespace ascus {
namespace {

using matrices::batch_of;

/// The primitive has kernels for Float32, Float64, the complex types and Int64.
Tensor dot(const Tensor& a, const Tensor& b, bool transposed) {
  const DType dtype = a.dtype();
  if (a.dim(-1) == 0) return full(Dot(transposed).infer(Tensors{a, b})[0], false);
  if (is_inexact(dtype)) return multiply_by(std::make_shared<Dot>(transposed), a, b);
  return cast(apply<Dot>({cast(a, DType::Int64), cast(b, DType::Int64)}, transposed), dtype);
}

/// Applies `product` to all the rows of `x`, as one matrix.
template <class Product>
Tensor on_rows(const Tensor& x, const Product& product) {
  Shape shape = x.shape().slice(0, x.shape().size() - 1);
  const Tensor result = product(reshape(x, {element_count(shape), x.dim(-1)}));
  shape.push_back(result.dim(1));
  return reshape(result, shape);
}

Tensor dot_rows(const Tensor& x, const Tensor& matrix, bool transposed) {
  return on_rows(x, [&](const Tensor& rows) { return dot(rows, matrix, transposed); });
}

void require_same_dtype(const Tensor& a, const Tensor& b, std::string_view op) {
  if (a.dtype() != b.dtype() || a.dtype() == DType::String) {
    throw TypeError(
        "{}: cannot multiply {} by {}: they must have the same numeric dtype. Convert one with astype().", op,
        a.type(), b.type());
  }
}

Tensor with_batch(const Tensor& matrices, Shape batch) {
  batch.append(Shape{matrices.dim(-2), matrices.dim(-1)});
  return broadcast_to(matrices, batch);
}

}  // namespace

Types Dot::infer(Inputs inputs) const {
  Type type = inputs[0].type();
  type.shape.back() = inputs[1].dim(transposed ? -2 : -1);
  return {type};
}

Tensors Dot::vjp(const Backward& backward) const {
  const Tensor& g = backward.cotangent();
  Tensors gradients(2);
  if (backward.wanted[0]) gradients[0] = dot(g, conj(backward.inputs[1]), !transposed);
  if (backward.wanted[1]) {
    const Tensor a = conj(backward.inputs[0]);
    gradients[1] = transposed ? dot(swapaxes(g, -1, -2), a, false) : dot(swapaxes(a, -1, -2), g, false);
  }
  return gradients;
}

Tensors Dot::batch(const Batch& batch) const {
  if (!batch.mapped[1] && batch.inputs[1].rank() == 2)
    return {dot_rows(batch.inputs[0], batch.inputs[1], transposed)};
  return ascus::bind(*this, all_mapped(batch));
}

Tensors Dense::decompose(Inputs inputs) const { return {dot(inputs[0], inputs[1], true) + inputs[2]}; }

Tensors Dense::vjp(const Backward& backward) const {
  Tensors gradients = Dot(true).vjp(backward);
  gradients.push_back(backward.wanted[2] ? sum(backward.cotangent(), {0}) : Tensor());
  return gradients;
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  require_same_dtype(a, b, "matmul");
  if (a.rank() == 0 || b.rank() == 0) {
    throw ValueError("matmul: cannot multiply {} by {}: both need at least one axis", a.type(), b.type());
  }
  if (const Dim rows = b.dim(b.rank() == 1 ? 0 : -2); a.dim(-1) != rows) {
    throw ValueError("matmul: cannot multiply {} by {}: the left has {} columns but the right has {} rows.{}",
                     a.type(), b.type(), a.dim(-1), rows,
                     a.dim(-1) == b.dim(-1) ? " Did you mean to transpose the right?" : "");
  }
  if (b.rank() == 1) return squeeze(dot_rows(a, expand_dims(b, 1), false), {-1});
  if (b.rank() == 2) return dot_rows(a, b, false);
  if (a.rank() == 1) return squeeze(matmul(expand_dims(a, 0), b), {-2});
  const std::optional<Shape> batch = broadcast_shapes(batch_of(a), batch_of(b));
  if (!batch) {
    throw ValueError("matmul: cannot multiply {} by {}: the batch axes {} and {} do not broadcast", a.type(),
                     b.type(), batch_of(a), batch_of(b));
  }
  return dot(with_batch(a, *batch), with_batch(b, *batch), false);
}

Tensor dense(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  require_same_dtype(x, weight, "dense");
  if (weight.rank() != 2) throw ValueError("dense: the weight must be a matrix, but is {}", weight.type());
  if (x.rank() == 0 || x.dim(-1) != weight.dim(1)) {
    throw ValueError("dense: the weight {} takes {} input channels, but the input is {}", weight.type(),
                     weight.dim(1), x.type());
  }
  if (bias && (bias.dtype() != x.dtype())) {
    throw TypeError("dense: the bias {} must have the dtype of the input {}", bias.type(), x.type());
  }
  if (bias && bias.size() != 1 && bias.shape() != Shape{weight.dim(0)}) {
    throw ValueError("dense: the weight {} needs a bias of shape ({},), but got {}", weight.type(),
                     weight.dim(0), bias.type());
  }
  if (bias && x.dtype() == DType::Float32 && bias.shape() == Shape{weight.dim(0)} && x.dim(-1) != 0) {
    return on_rows(x, [&](const Tensor& rows) { return apply<Dense>({rows, weight, bias}); });
  }
  const Tensor product = dot_rows(x, weight, true);
  return bias ? product + bias : product;
}

std::optional<Division> Dot::divide(Inputs inputs, const Types& results) const {
  Division division = divide_aligned(inputs.first(2), results);
  const std::int64_t columns = results[0].rank() - 1;
  const std::int64_t depth = columns + 1;
  division.operands[0][columns] = depth;
  division.operands[1][columns - 1] = transposed ? columns : depth;
  division.operands[1][columns] = transposed ? depth : columns;
  division.flops =
      2 * static_cast<double>(element_count(results[0].shape)) * static_cast<double>(inputs[0].dim(-1));
  return division;
}

std::optional<Division> Dense::divide(Inputs inputs, const Types& results) const {
  return Division{.operands = {{0, 2}, {1, 2}, {1}},
                  .results = {{0, 1}},
                  .addend = 2,
                  .flops = Dot(true).divide(inputs, results).value_or(Division()).flops};
}

}  // namespace ascus
