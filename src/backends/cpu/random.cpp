#include <algorithm>
#include <cmath>
#include <numbers>

#include "backends/cpu/kernels.h"
#include "backends/cpu/philox.h"
#include "backends/cpu/sampling.h"
#include "core/strides.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/random.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd_math-inl.h"

// Numbers are made a tile of blocks at a time. Normal ones come in pairs, by Box and Muller's transform.

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

constexpr std::int64_t kTileBlocks = 32;

/// Four floats from each block of the tile that starts at `first`.
void draw_floats(std::uint64_t seed, std::uint64_t draw, std::uint64_t first, bool is_normal, float* tile) {
  // A row for each word of the blocks, so that the compiler works on many blocks at once.
  std::array<std::array<float, kTileBlocks>, 4> rows;
  for (std::int64_t i = 0; i < kTileBlocks; ++i) {
    const PhiloxBlock block = philox(seed, draw, first + i);
    for (std::size_t word = 0; word < 4; ++word)
      rows[word][i] = static_cast<float>(static_cast<std::int32_t>(block[word] >> 8)) * 0x1p-24F;
  }
  for (std::size_t word = 0; is_normal && word < 4; word += 2) {
    for (std::size_t i = 0; i < kTileBlocks; i += hn::Lanes(FloatTag())) {
      const Floats chance = hn::Sub(splat(1), hn::LoadU(FloatTag(), &rows[word][i]));
      const Floats radius = hn::Sqrt(hn::Mul(splat(-2), log(chance)));
      const Floats angle =
          hn::Mul(splat(2 * std::numbers::pi_v<float>), hn::LoadU(FloatTag(), &rows[word + 1][i]));
      hn::StoreU(hn::Mul(radius, shifted_sine<1>(angle)), FloatTag(), &rows[word][i]);
      hn::StoreU(hn::Mul(radius, shifted_sine<0>(angle)), FloatTag(), &rows[word + 1][i]);
    }
  }
  for (std::int64_t i = 0; i < kTileBlocks; ++i) {
    for (std::int64_t word = 0; word < 4; ++word) tile[4 * i + word] = rows[word][i];
  }
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(draw_floats);

namespace {

using HWY_NAMESPACE::kTileBlocks;

double uniform_double(const PhiloxBlock& block, std::size_t half) {
  return static_cast<double>((std::uint64_t{block[2 * half]} << 32 | block[2 * half + 1]) >> 11) * 0x1p-53;
}

void draw_tile(std::uint64_t seed, std::uint64_t draw, std::uint64_t first, bool is_normal, float* tile) {
  HWY_DYNAMIC_DISPATCH(draw_floats)(seed, draw, first, is_normal, tile);
}

void draw_tile(std::uint64_t seed, std::uint64_t draw, std::uint64_t first, bool is_normal, double* tile) {
  for (std::int64_t i = 0; i < kTileBlocks; ++i, tile += 2) {
    const PhiloxBlock block = philox(seed, draw, first + i);
    tile[0] = uniform_double(block, 0);
    tile[1] = uniform_double(block, 1);
    if (!is_normal) continue;
    const double radius = std::sqrt(-2 * std::log(1 - tile[0]));
    const double angle = 2 * std::numbers::pi * tile[1];
    tile[0] = radius * std::cos(angle);
    tile[1] = radius * std::sin(angle);
  }
}

/// Elements [first, last) of the stream of `key`.
template <class T>
void draw_run(const Random& random, const std::uint64_t* key, std::int64_t first, std::int64_t last, T* out) {
  constexpr std::int64_t kPerTile = kTileBlocks * sizeof(PhiloxBlock) / sizeof(T);
  const bool is_normal = random.distribution == Distribution::Normal;
  const bool is_restricted = is_normal && (std::isfinite(random.low) || std::isfinite(random.high));
  std::array<T, kPerTile> values;
  for (std::int64_t start = first; start < last;) {
    draw_tile(key[0], key[1], start / kPerTile * kTileBlocks, is_normal, values.data());
    T* const wanted = values.data() + start % kPerTile;
    const std::int64_t size = std::min(kPerTile - start % kPerTile, last - start);
    for (std::int64_t i = 0; is_restricted && i < size; ++i) {
      if (wanted[i] >= random.low && wanted[i] <= random.high) continue;
      // Redrawing from the restricted distribution leaves the mixture exactly that distribution.
      const double chance = uniform_double(philox(key[0], key[1], ~(start + i)), 0);
      wanted[i] = static_cast<T>(restricted_quantile(chance, random.low, random.high));
    }
    out = std::copy_n(wanted, size, out);
    start += size;
  }
}

template <class T>
KernelPtr sampler(const Random& random) {
  const Placement placed = random.part.value_or(Placement{contiguous_strides(random.type.shape)});
  // The last axes, as far as they are one run of the stream.
  Ints outer(random.type.shape.begin(), random.type.shape.end());
  std::int64_t run = 1;
  for (; !outer.empty() && (outer.back() == 1 || placed.strides[outer.size() - 1] == run); outer.pop_back())
    run *= outer.back();
  return make_kernel([=, count = std::int64_t{element_count(random.type.shape)}](std::byte* const* operands,
                                                                                 std::byte* /*scratch*/) {
    parallel_for(count, grain_for(3), [&](std::int64_t first, std::int64_t last) {
      while (first < last) {
        std::int64_t start = placed.offset + first % run;
        for (std::int64_t axis = std::ssize(outer) - 1, rest = first / run; axis >= 0; rest /= outer[axis--])
          start += rest % outer[axis] * placed.strides[axis];
        const std::int64_t size = std::min(run - first % run, last - first);
        draw_run(random, elements<std::uint64_t>(operands[0]), start, start + size,
                 elements<T>(operands[1]) + first);
        first += size;
      }
    });
  });
}

}  // namespace

KernelPtr lower(const Random& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  return primitive.type.dtype == DType::Float32 ? sampler<float>(primitive) : sampler<double>(primitive);
}

}  // namespace ascus::cpu
#endif
