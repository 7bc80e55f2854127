#include "backends/cpu/gemm_lookahead.h"

#include <algorithm>

#include "core/allocator.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/gemm_lookahead.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

/// Memory to prefetch, a little at each step of a product.
struct Trail {
  const std::byte* start;
  std::int64_t step;
};

/// Shares the upcoming operands out among the register tiles of a product.
class Trails {
 public:
  Trails(const Upcoming& upcoming, std::int64_t tiles, std::int64_t depth) : depth_(depth) {
    const std::int64_t floats = std::ssize(upcoming.left) + std::ssize(upcoming.right);
    left_tiles_ = std::clamp<std::int64_t>(tiles * std::ssize(upcoming.left) / floats, 1,
                                           std::max<std::int64_t>(tiles - 1, 1));
    left_ = over(upcoming.left, left_tiles_);
    right_ = over(upcoming.right, std::max<std::int64_t>(tiles - left_tiles_, 1));
  }

  Trail next() {
    Trail& trail = left_tiles_-- > 0 ? left_ : right_;
    return std::exchange(trail, {trail.start + depth_ * trail.step, trail.step});
  }

 private:
  Trail over(std::span<const float> memory, std::int64_t tiles) const {
    const std::span<const std::byte> bytes = std::as_bytes(memory);
    return {bytes.data(), std::min(kAlignment, ceil_div(std::ssize(bytes), tiles * depth_))};
  }

  std::int64_t depth_;
  std::int64_t left_tiles_;
  Trail left_{};
  Trail right_{};
};

template <int Rows, bool ByRows>
[[gnu::flatten]] HWY_NOINLINE void multiply_tile(std::int64_t depth, const Matrix& left, const float* b,
                                                 std::int64_t down, const Target& c, Trail trail) {
  const Matrix a = ByRows ? Matrix{left.data, left.down, 1} : Matrix{left.data, 1, left.across};
  for (int r = 0; r < Rows; ++r) __builtin_prefetch(c.data + r * c.pitch, 1);
  GemmTile<Rows, kPanelVectors> tile;
  tile.clear();
#pragma GCC unroll 2
  for (std::int64_t p = 0; p < depth; ++p) {
    tile.add_product(a.from(0, p), b + p * down, down, 1);
    __builtin_prefetch(trail.start + p * trail.step, 0, 2);
  }
  tile.write(c);
}

template <bool ByRows>
void multiply_prefetching(GemmSize size, Matrix a, Panels b, Target c, const Upcoming& upcoming) {
  // Tiles of six rows and of four cover any even number but two.
  const std::int64_t rows = size.m < 4 ? 0 : size.m / 2 * 2;
  const std::int64_t by_sixes = rows - (rows % 6 == 2 ? 8 : rows % 6);
  const std::int64_t panels = size.n / kPanelWidth;
  Trails trails(upcoming, ceil_div(rows, kGemmRows) * panels, size.k);
  for (std::int64_t panel = 0; panel < panels; ++panel) {
    for (std::int64_t row = 0; row < rows; row += row < by_sixes ? 6 : 4) {
      upcoming.later.advance();
      (row < by_sixes ? multiply_tile<6, ByRows>
                      : multiply_tile<4, ByRows>)(size.k, a.from(row, 0), b.data + panel * b.next, b.down,
                                                  c.from(row, panel * kPanelWidth), trails.next());
    }
  }
  const std::int64_t done = panels * kPanelWidth;
  if (rows < size.m) multiply({size.m - rows, done, size.k}, a.from(rows, 0), b, c.from(rows, 0));
  if (done < size.n)
    multiply({size.m, size.n - done, size.k}, a, Panels{b.data + panels * b.next, b.down, b.next},
             c.from(0, done));
}

void multiply_either_way(GemmSize size, Matrix a, Panels b, Target c, const Upcoming& upcoming) {
  (a.across == 1 ? multiply_prefetching<true> : multiply_prefetching<false>)(size, a, b, c, upcoming);
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(multiply_either_way);

void multiply_looking_ahead(GemmSize size, Matrix a, Panels b, Target c, const Upcoming& upcoming) {
  HWY_DYNAMIC_DISPATCH(multiply_either_way)(size, a, b, c, upcoming);
}

}  // namespace ascus::cpu
#endif
