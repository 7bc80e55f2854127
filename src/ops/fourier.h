#pragma once

#include "core/primitive.h"
#include "ops/dividing.h"

// Discrete Fourier transforms along `axis`, times `scale`. With `inverse` the exponent is positive. Float64
// and Complex128 are worked in double precision, and every other dtype in single.
namespace ascus {

Tensor fourier(const Tensor& x, std::int64_t axis, bool inverse, double scale);
/// Of a real signal, only the first `length / 2 + 1` elements, which the others mirror.
Tensor fourier_from_real(const Tensor& x, std::int64_t axis, bool inverse, double scale);
/// Its adjoint: the real part of the transform of so many elements, padded with zeros to `length`.
Tensor fourier_to_real(const Tensor& x, std::int64_t axis, std::int64_t length, bool inverse, double scale);

struct Fourier final : Primitive {
  enum class Kind : std::uint8_t { Complex, FromReal, ToReal };

  Fourier(Kind which, std::int64_t along, std::int64_t size, bool is_inverse, double factor)
      : kind(which), axis(along), length(size), inverse(is_inverse), scale(factor) {}
  std::string_view name() const override { return "fourier"; }
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override;
  Saves saves() const override { return Saves::Nothing; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, {axis});
  }

  Kind kind;
  std::int64_t axis;
  std::int64_t length;
  bool inverse;
  double scale;
};

}  // namespace ascus
