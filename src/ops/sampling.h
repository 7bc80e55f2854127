#pragma once

#include "core/dimensions.h"
#include "core/primitive.h"

// Draws from distributions whose parameters are tensors, with the keys of random.h. Parameters broadcast to
// `shape`, and no gradient reaches them. One that is out of its range gives NaN.

namespace ascus {

/// Float64 draws with the shape parameter `alpha`, at scale 1.
Tensor random_gamma(const Tensor& key, const Shape& shape, const Tensor& alpha);
/// Float64 counts with the mean `rate`.
Tensor random_poisson(const Tensor& key, const Shape& shape, const Tensor& rate);
/// Float64 draws from the standard normal restricted to [low, high].
Tensor random_normal_between(const Tensor& key, const Shape& shape, const Tensor& low, const Tensor& high);
/// Int64 draws from `low` to `last`, both included. They wrap, so they can stand for UInt64 too.
Tensor random_integers(const Tensor& key, const Shape& shape, const Tensor& low, const Tensor& last);

enum class Law : std::uint8_t { Gamma, Poisson, NormalBetween, Integers };

/// (key, parameters...). Each parameter has the result's dtype, and its shape or just one element. Items
/// along the first `mapped_axes` axes use the same random bits.
struct Sample final : Primitive {
  Sample(Law kind, Shape result, std::int64_t mapped)
      : law(kind), shape(std::move(result)), mapped_axes(mapped) {}
  std::string_view name() const override;
  Attributes attributes() const override { return {{"shape", shape}, {"mapped_axes", mapped_axes}}; }
  Types infer(Inputs inputs) const override { return {{inputs[1].dtype(), shape}}; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Sample>(law, sizes(shape), mapped_axes);
  }
  bool is_differentiable() const override { return false; }
  Tensors vjp(const Backward& backward) const override { return Tensors(backward.inputs.size()); }
  Tensors batch(const Batch& batch) const override;

  Law law;
  Shape shape;
  std::int64_t mapped_axes;
};

}  // namespace ascus
