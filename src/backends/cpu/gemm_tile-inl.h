// The register tile of matrix products, for kernels that walk their operands in a way of their own.
// Included once for each Highway target.

#if defined(ASCUS_GEMM_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASCUS_GEMM_TILE_INL_H
#undef ASCUS_GEMM_TILE_INL_H
#else
#define ASCUS_GEMM_TILE_INL_H
#endif

#include <cstdint>
#include <cstring>

#include "backends/cpu/gemm.h"
#include "backends/cpu/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {

inline constexpr std::int64_t kLanes = hn::MaxLanes(FloatTag());
/// Six rows of these leave room for the operands, in 32 registers or in 16. The portable target takes the
/// wider tile, so that tests reach its code on any CPU.
inline constexpr std::int64_t kPanelVectors =
    HWY_ARCH_ARM_A64 || HWY_TARGET >= HWY_EMU128 || kLanes == 16 ? 4 : 2;
inline constexpr std::int64_t kPanelWidth = kPanelVectors * kLanes;

HWY_INLINE Floats load(const float* from) { return hn::LoadU(FloatTag(), from); }
HWY_INLINE void store(Floats v, float* to) { hn::StoreU(v, FloatTag(), to); }
HWY_INLINE float sum_of_lanes(Floats v) { return hn::GetLane(hn::SumOfLanes(FloatTag(), v)); }

/// The first `count` floats, then zeros. Nothing beyond them is read.
HWY_INLINE Floats load(const float* from, std::int64_t count) {
  if (count >= kLanes) [[likely]]
    return load(from);
#if HWY_MEM_OPS_MIGHT_FAULT
  float lanes[kLanes] = {};  // NOLINT(*-avoid-c-arrays)
  for (std::int64_t i = 0; i < count; ++i) lanes[i] = from[i];
  return load(lanes);
#else
  return hn::MaskedLoad(hn::FirstN(FloatTag(), count), FloatTag(), from);
#endif
}

/// Writes the first `count` lanes, and nothing beyond them.
HWY_INLINE void store(Floats v, float* to, std::int64_t count) {
  if (count >= kLanes) [[likely]] {
    store(v, to);
    return;
  }
  // Masked stores are microcoded on AMD's processors, and slower than this.
  float lanes[kLanes];  // NOLINT(*-avoid-c-arrays)
  store(v, lanes);
  std::int64_t done = 0;
#pragma GCC unroll 4
  for (std::int64_t piece = kLanes / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(to + done, lanes + done, piece * sizeof(float));
    done += piece;
  }
}

/// Sums that stay in registers, provided that the tile is a local variable and is indexed by constants.
template <int Rows, int Vectors>
struct GemmTile {
  Floats sums[Rows][Vectors];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector's attributes.

  /// GCC would compile an implicit one for the plain CPU, into which NEON's vectors cannot be inlined.
  HWY_INLINE GemmTile() {}  // NOLINT(modernize-use-equals-default)

  HWY_INLINE void clear() {
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = splat(0);
  }

  /// Adds a[Rows, depth] b[depth, Vectors * kLanes], where the rows of `b` are `down` apart.
  HWY_INLINE void add_product(Matrix a, const float* b, std::int64_t down, std::int64_t depth) {
#pragma GCC unroll 4
    for (std::int64_t p = 0; p < depth; ++p, b += down) {
      Floats right[Vectors];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) right[v] = load(b + v * kLanes);
#pragma GCC unroll 16
      for (int r = 0; r < Rows; ++r) {
        const Floats left = splat(a.data[r * a.down + p * a.across]);
#pragma GCC unroll 8
        for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(left, right[v], sums[r][v]);
      }
    }
  }

  /// `columns` may end anywhere in the last vector.
  HWY_INLINE void write(const Target& c, std::int64_t columns = Vectors * kLanes) const {
    if (columns == Vectors * kLanes) {
      write_up_to(c, kLanes);
    } else {
      write_up_to(c, columns - (Vectors - 1) * kLanes);
    }
  }

 private:
  HWY_INLINE void write_up_to(Target c, std::int64_t last_lanes) const {
#pragma GCC unroll 16
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const std::int64_t count = v + 1 < Vectors ? kLanes : last_lanes;
        Floats sum = sums[r][v];
        if (c.base != nullptr) sum = hn::Add(sum, load(c.base + r * c.base_pitch + v * kLanes, count));
        store(sum, c.data + r * c.pitch + v * kLanes, count);
      }
    }
  }
};

}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
