#include "ops/matrices.h"

#include <algorithm>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"

namespace ascus {

Tensors MatrixPrimitive::batch(const Batch& batch) const { return ascus::bind(*this, all_mapped(batch)); }

namespace matrices {
namespace {

Tensor zero_height() { return Tensor::scalar(std::int64_t{0}, DType::Int64); }

}  // namespace

Shape batch_of(const Tensor& x) { return x.shape().slice(0, x.shape().size() - 2); }

Shape each(const Tensor& x, const Shape& item) { return joined(batch_of(x), item); }

Tensor general(const Tensor& x, std::string_view op) {
  if (!is_inexact(x.dtype()))
    throw TypeError("{}: expected floating or complex numbers, but got {}", op, x.type());
  if (x.rank() < 2) throw ValueError("{}: expected matrices, but got {}", op, x.type());
  return widen(x);
}

Tensor square(const Tensor& x, std::string_view op) {
  Tensor wide = general(x, op);
  if (x.dim(-1) != x.dim(-2)) throw ValueError("{}: expected square matrices, but got {}", op, x.type());
  return wide;
}

Tensors rounded_like(Tensors results, const Tensor& x) {
  for (Tensor& result : results) {
    if (is_half(x.dtype()) && is_floating(result.dtype())) result = cast(result, x.dtype());
  }
  return results;
}

Tensor adjoint(const Tensor& x) { return swapaxes(is_complex(x.dtype()) ? conj(x) : x, -1, -2); }

Tensor heights(const Tensor& x) { return iota(x.dim(-1)) - expand_dims(iota(x.dim(-2)), 1); }

Tensor masked(const Tensor& x, const Tensor& mask) { return where(mask, x, scalar_like(x, 0)); }

Tensor upper(const Tensor& x) { return masked(x, greater_equal(heights(x), zero_height())); }

Tensor strictly_lower(const Tensor& x) { return masked(x, less(heights(x), zero_height())); }

Tensor identity_like(const Tensor& x) {
  return broadcast_to(cast(is_zero(heights(x)), x.dtype()), x.shape());
}

Tensor diagonal_of(const Tensor& x) {
  const Tensor flat = merge_axes(x, x.shape().size() - 2);
  Box box = Box::whole(flat.shape());
  box.sizes.back() = std::min(x.dim(-2), x.dim(-1));
  box.steps.back() = x.dim(-1) + 1;
  return slice(flat, box);
}

Tensor diagonal_matrix(const Tensor& values) {
  const Tensor positions = iota(values.dim(-1));
  return masked(expand_dims(values, -2), equal(expand_dims(positions, 1), positions));
}

Tensor first_rows(const Tensor& x, Dim count) { return narrow(x, -2, 0, count); }

Tensor rows_from(const Tensor& x, Dim start) { return narrow(x, -2, start, x.dim(-2) - start); }

Tensor first_columns(const Tensor& x, Dim count) { return narrow(x, -1, 0, count); }

Tensor columns_from(const Tensor& x, Dim start) { return narrow(x, -1, start, x.dim(-1) - start); }

Tensor rows_in_order(const Tensor& x, const Tensor& order) {
  return gather(x, broadcast_to(order, each(x, {order.dim(-1)})), x.rank() - 2, x.rank() - 2);
}

Tensor is_zero(const Tensor& x) { return equal(x, scalar_like(x, 0)); }

Tensor reciprocal_or_zero(const Tensor& x) {
  const Tensor zero = is_zero(x);
  return where(zero, scalar_like(x, 0), reciprocal(where(zero, scalar_like(x, 1), x)));
}

}  // namespace matrices
}  // namespace ascus
