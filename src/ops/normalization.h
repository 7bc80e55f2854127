#pragma once

#include "core/primitive.h"

namespace ascus {

/// The mean and the biased variance of each channel of a batch.
struct BatchMoments final : Composite {
  std::string_view name() const override { return "batch_moments"; }
  Tensors decompose(Inputs inputs) const override;
};

/// Whether it is the step of `batch_norm_training` that applies those moments.
bool is_batch_norm(const Primitive& primitive);

}  // namespace ascus
