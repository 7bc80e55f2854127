#pragma once

#include <cstdint>

#include "backends/cpu/gemm.h"

// The vector code of attention: all that happens to one row of scores between the products.

namespace ascus::cpu {

/// How products become scores.
struct Scoring {
  float scale;
  const float* mask;  ///< One row of it; null if there is none.
  const float* fill;  ///< Null if the mask is added.
};

/// A row's softmax so far (Milakov and Gimelshein, "Online normalizer calculation for softmax", 2018).
struct RunningSoftmax {
  float peak;
  float total;
};

/// The keys that a row of the mask leaves in play, and how far below its peak it puts the others.
struct LiveKeys {
  std::int64_t first;
  std::int64_t last;
  float gap;
};

/// Rows of products may be read and written up to a whole number of vectors.
struct AttentionRows {
  /// Turns products into unnormalised weights. Returns the factor that keeps earlier weights in step.
  float (*weigh)(float* products, std::int64_t size, Scoring scoring, RunningSoftmax& state);
  /// Turns products into weights, and the weights' cotangents into those of the products. `statistics` is
  /// the row's peak and reciprocal total, and `level` the inner product of its result and cotangent.
  void (*differentiate)(float* products, float* cotangents, std::int64_t size, Scoring scoring,
                        const float* statistics, float level);
  void (*scale)(float* row, std::int64_t size, float factor);
  float (*inner_product)(const float* a, const float* b, std::int64_t size);
  /// The largest magnitude in a matrix with contiguous rows; NaN wins.
  float (*magnitude)(Matrix matrix, std::int64_t rows, std::int64_t columns);
  LiveKeys (*live_keys)(Scoring scoring, std::int64_t size);
};

/// The functions for this CPU.
AttentionRows attention_rows();

}  // namespace ascus::cpu
