#include "ops/fourier.h"

#include "core/interpreter.h"
#include "ops/elementwise.h"

namespace ascus {

Tensors Fourier::vjp(const Backward& backward) const {
  return {fourier(backward.cotangent(), axis, !inverse, scale)};
}

Tensors Fourier::batch(const Batch& batch) const {
  return {fourier(batch.inputs[0], axis + 1, inverse, scale)};
}

Tensor fourier(const Tensor& x, std::int64_t axis, bool inverse, double scale) {
  const DType dtype = real_type(x.dtype()) == DType::Float64 ? DType::Complex128 : DType::Complex64;
  return apply<Fourier>({cast(x, dtype)}, normalize_axis(axis, x.rank(), "fft"), inverse, scale);
}

}  // namespace ascus
