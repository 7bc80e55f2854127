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
    Attributes all{{"dtype", type.dtype}, {"shape", type.shape}, {"low", low}, {"high", high}};
    if (part) all.append(Attributes{{"strides", part->strides}, {"offset", part->offset}});
    return all;
  }
  Types infer(Inputs /*inputs*/) const override { return {type}; }
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
  Tensors apply_to(const Slices& slices) const override;
  PrimitivePtr resized(const Sizes& sizes) const override {
    auto copy = std::make_shared<Random>(*this);
    copy->type = sizes(type);
    return copy;
  }

  Distribution distribution;
  Type type;
  double low;
  double high;
  /// For a slice of a larger tensor, where its elements stand in the row-major order of that one.
  std::optional<Placement> part;
};

/// The elements at `part` of a larger draw. `slice` has their type.
Tensor random_slice(const Tensor& key, Random slice, Placement part);

}  // namespace ascus
