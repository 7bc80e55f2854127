// Transposition between vectors and short lines of memory. Included once for each Highway target.

#if defined(ASCUS_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASCUS_TRANSPOSE_INL_H
#undef ASCUS_TRANSPOSE_INL_H
#else
#define ASCUS_TRANSPOSE_INL_H
#endif

#include <cstdint>

#include "backends/cpu/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE void load_transposed(const float* from, std::int64_t /*pitch*/, Floats* four) {
  for (int i = 0; i < 4; ++i) four[i] = splat(from[i]);
}

HWY_INLINE void store_transposed(const Floats* four, float* to, std::int64_t /*pitch*/) {
  for (int i = 0; i < 4; ++i) to[i] = hn::GetLane(four[i]);
}

#else

/// Four floats from each of lines 0, 4, 8, ..., which are `pitch` apart.
template <class D>
HWY_INLINE hn::Vec<D> load_quads(D d, const float* from, std::int64_t pitch) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    const auto lines = static_cast<std::int64_t>(hn::MaxLanes(half));
    return hn::Combine(d, load_quads(half, from + lines * pitch, pitch), load_quads(half, from, pitch));
  }
}

template <class D>
HWY_INLINE void store_quads(D d, hn::Vec<D> v, float* to, std::int64_t pitch) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    hn::StoreU(v, d, to);
  } else {
    const hn::Half<D> half;
    store_quads(half, hn::LowerHalf(half, v), to, pitch);
    store_quads(half, hn::UpperHalf(half, v), to + static_cast<std::int64_t>(hn::MaxLanes(half)) * pitch,
                pitch);
  }
}

/// Transposes each 4x4 block of four vectors.
HWY_INLINE void transpose_quads(Floats* four) {
  const FloatTag d;
  const Floats low_even = hn::InterleaveLower(d, four[0], four[2]);
  const Floats low_odd = hn::InterleaveLower(d, four[1], four[3]);
  const Floats high_even = hn::InterleaveUpper(d, four[0], four[2]);
  const Floats high_odd = hn::InterleaveUpper(d, four[1], four[3]);
  four[0] = hn::InterleaveLower(d, low_even, low_odd);
  four[1] = hn::InterleaveUpper(d, low_even, low_odd);
  four[2] = hn::InterleaveLower(d, high_even, high_odd);
  four[3] = hn::InterleaveUpper(d, high_even, high_odd);
}

/// Sets lane j of `four[i]` to `from[j * pitch + i]`.
HWY_INLINE void load_transposed(const float* from, std::int64_t pitch, Floats* four) {
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) four[i] = load_quads(FloatTag(), from + i * pitch, pitch);
  transpose_quads(four);
}

/// The reverse.
HWY_INLINE void store_transposed(const Floats* four, float* to, std::int64_t pitch) {
  Floats lines[4] = {four[0], four[1], four[2], four[3]};
  transpose_quads(lines);
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) store_quads(FloatTag(), lines[i], to + i * pitch, pitch);
}

#endif

}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
