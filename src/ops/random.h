#pragma once

#include "core/dimensions.h"
#include "core/primitive.h"

// Counter-based random numbers (Philox 4x32-10). A key is an Int64[2] tensor: a seed, and the
// number of the draw. Element i depends only on the key and i, whatever the thread count or mode.

namespace ascus {

/// In [0, 1), for any floating dtype.
Tensor random_uniform(const Tensor& key, const Type& type);
/// Standard normal, for any floating dtype.
Tensor random_normal(const Tensor& key, const Type& type);
/// Standard normal restricted to [low, high].
Tensor random_truncated_normal(const Tensor& key, const Type& type, double low, double high);

/// The key of the next draw.
Tensor advance_key(const Tensor& key);

enum class Distribution : std::uint8_t { Uniform, Normal };

/// Draws a Float32 or Float64 tensor from a key. Normal values are kept within [low, high].
struct Random final : Source {
  Random(Distribution kind, Type result, double least, double most)
      : distribution(kind), type(std::move(result)), low(least), high(most) {}
  std::string_view name() const override {
    return distribution == Distribution::Uniform ? "uniform" : "normal";
  }
  Attributes attributes() const override {
    return {{"dtype", type.dtype}, {"shape", type.shape}, {"low", low}, {"high", high}};
  }
  Types infer(Inputs /*inputs*/) const override { return {type}; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Random>(distribution, sizes(type), low, high);
  }

  Distribution distribution;
  Type type;
  double low;
  double high;
};

}  // namespace ascus
