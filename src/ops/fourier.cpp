#include "ops/fourier.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/elementwise.h"

namespace ascus {
namespace {

DType spectrum_type(const Tensor& x) {
  return real_type(x.dtype()) == DType::Float64 ? DType::Complex128 : DType::Complex64;
}

Tensor transform(Fourier::Kind kind, const Tensor& x, std::int64_t axis, std::optional<std::int64_t> length,
                 bool inverse, double scale) {
  const std::int64_t along = normalize_axis(axis, x.rank(), "fft");
  const std::int64_t size = length.value_or(x.dim(along));
  if (size < 1 || (length && x.dim(along) != size / 2 + 1))
    throw ValueError("fft: axis {} of {} does not fit a transform of length {}", axis, x.type(), size);
  const DType dtype = kind == Fourier::Kind::FromReal ? real_type(spectrum_type(x)) : spectrum_type(x);
  return apply<Fourier>({cast(x, dtype)}, kind, along, size, inverse, scale);
}

}  // namespace

Attributes Fourier::attributes() const {
  return {{"kind", static_cast<std::int64_t>(kind)},
          {"axis", axis},
          {"length", length},
          {"inverse", inverse},
          {"scale", scale}};
}

Types Fourier::infer(Inputs inputs) const {
  Type type{spectrum_type(inputs[0]), inputs[0].shape()};
  type.shape[axis] = kind == Kind::FromReal ? length / 2 + 1 : length;
  if (kind == Kind::ToReal) type.dtype = real_type(type.dtype);
  return {type};
}

Tensors Fourier::vjp(const Backward& backward) const {
  Kind adjoint = kind;
  if (kind != Kind::Complex) adjoint = kind == Kind::ToReal ? Kind::FromReal : Kind::ToReal;
  return {apply<Fourier>({backward.cotangent()}, adjoint, axis, length, !inverse, scale)};
}

Tensors Fourier::batch(const Batch& batch) const {
  return {apply<Fourier>({batch.inputs[0]}, kind, axis + 1, length, inverse, scale)};
}

Tensor fourier(const Tensor& x, std::int64_t axis, bool inverse, double scale) {
  return transform(Fourier::Kind::Complex, x, axis, std::nullopt, inverse, scale);
}

Tensor fourier_from_real(const Tensor& x, std::int64_t axis, bool inverse, double scale) {
  return transform(Fourier::Kind::FromReal, x, axis, std::nullopt, inverse, scale);
}

Tensor fourier_to_real(const Tensor& x, std::int64_t axis, std::int64_t length, bool inverse, double scale) {
  return transform(Fourier::Kind::ToReal, x, axis, length, inverse, scale);
}

}  // namespace ascus
