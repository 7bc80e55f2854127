#pragma once

#include <cstdint>

#include "core/function_ref.h"

// Float32 matrix products. Every stride is in elements. The order of a sum depends on sizes and strides
// alone, never on the number of threads.

namespace ascus::cpu {

/// Asks for floats that will soon be read. The processor foresees only long sequential reads.
inline void prefetch(const float* first, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += 16) __builtin_prefetch(first + i);
}

/// A matrix to read, with any strides.
struct Matrix {
  const float* data;
  std::int64_t down;
  std::int64_t across = 1;

  Matrix transposed() const { return {data, across, down}; }
  Matrix from(std::int64_t row, std::int64_t column) const {
    return {data + row * down + column * across, down, across};
  }
};

/// Where a product goes: rows that are `pitch` apart.
struct Target {
  float* data;
  std::int64_t pitch;
  /// What the product is added to, if anything: rows that are `base_pitch` apart. With a pitch of zero it
  /// is a bias; it may be `data` itself.
  const float* base = nullptr;
  std::int64_t base_pitch = 0;

  Target accumulating(bool adds = true) const { return adds ? Target{data, pitch, data, pitch} : *this; }
  Target from(std::int64_t row, std::int64_t column) const {
    return {data + row * pitch + column, pitch, base == nullptr ? base : base + row * base_pitch + column,
            base_pitch};
  }
};

/// c[m, n] = a[m, k] b[k, n]
struct GemmSize {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
};

/// The rows of a register tile. Multiples of it, and of `panel_width()` columns, run fastest.
inline constexpr std::int64_t kGemmRows = 6;
/// The columns of a register tile on this CPU: 16 with AVX2 or NEON, 64 with AVX-512.
std::int64_t panel_width();
/// The floats in a vector on this CPU.
std::int64_t vector_width();

/// A right operand as the register tiles read it: panels of `panel_width()` columns, side by side.
/// Each row is readable up to a whole number of vectors.
struct Panels {
  const float* data;
  std::int64_t down;  ///< From one row of a panel to the next.
  std::int64_t next;  ///< From one panel to the next.

  /// `column` must be the first of a panel.
  Panels from(std::int64_t row, std::int64_t column) const {
    return {data + row * down + column / panel_width() * next, down, next};
  }
};

/// The floats that `pack` writes.
std::int64_t packed_size(std::int64_t k, std::int64_t n);
/// Where `pack` puts the panels of a matrix of `k` rows.
Panels packed_at(const float* memory, std::int64_t k);
/// Copies b[k, n] into panels, padded with zeros to whole vectors. `memory` should be aligned to 64 bytes.
Panels pack(Matrix b, std::int64_t k, std::int64_t n, float* memory);

/// The bare tiles, on the calling thread: nothing is copied or blocked. It is fastest when `b` fits in the
/// second-level cache, and the rows of `a` are contiguous or all of it is small.
void multiply(GemmSize size, Matrix a, Panels b, Target c);

/// A part of a product.
struct Region {
  std::int64_t row;
  std::int64_t column;
  std::int64_t rows;
  std::int64_t columns;
};
/// Called once for each part of the result, by the thread that finished it, while it is still in cache.
using Epilogue = FunctionRef<void(const Region&)>;

/// A product of any size. It uses the thread pool, unless called from inside it; each thread packs into
/// memory of its own.
void multiply(GemmSize size, Matrix a, Matrix b, Target c);
void multiply(GemmSize size, Matrix a, Matrix b, Target c, Epilogue epilogue);
/// The same for a right operand that was packed whole.
void multiply_packed(GemmSize size, Matrix a, Panels b, Target c);
void multiply_packed(GemmSize size, Matrix a, Panels b, Target c, Epilogue epilogue);
/// Whether `multiply` would spend a good part of its time packing `b`. If so, `multiply_packed` gives its
/// bits.
bool gains_from_packing_ahead(GemmSize size, Matrix a, Matrix b);

}  // namespace ascus::cpu
