#pragma once

#include <cstdint>

#include "data/vision/warp.h"

// Augmentations that draw a few operations from a fixed set. They need one UInt8 image, RGB or grey.

namespace ascus::data {

/// How the operations that move pixels do it.
struct Sampling {
  Interpolation interpolation;
  Fill fill;
};

/// The data that one of AutoAugment's policies was learnt on.
enum class Policy : std::uint8_t { ImageNet, Cifar10, Svhn };

/// One of the policy's 25 pairs of operations (Cubuk et al., 2019).
Tensor auto_augmented(const Tensor& image, Policy policy, const Sampling& sampling);

/// `count` operations, all at this `level` of `levels` (Cubuk et al., 2020).
Tensor rand_augmented(const Tensor& image, std::int64_t count, std::int64_t level, std::int64_t levels,
                      const Sampling& sampling);

/// One operation, at any of `levels` over a wider range (Müller and Hutter, 2021).
Tensor trivially_augmented(const Tensor& image, std::int64_t levels, const Sampling& sampling);

}  // namespace ascus::data
