#include "backends/cpu/tiling.h"

#include <cstdlib>
#include <numeric>

#include "backends/cpu/chain.h"
#include "core/allocator.h"

namespace ascus::cpu {
namespace {

/// A transposed tile is this wide, so that it uses whole cache lines both ways.
constexpr std::int64_t kTransposedColumns = 32;
constexpr std::int64_t kTransposedTile = 512;

struct Loop {
  std::int64_t size;
  Ints strides;  ///< One per operand.
  bool is_folded;
};

/// The loops, with neighbours joined wherever every operand allows it. There are at least two.
std::vector<Loop> coalesce(const Shape& domain, const Axes& order, const std::vector<Strides>& operands,
                           const Strides* folding) {
  std::vector<Loop> loops;
  for (const std::int64_t axis : order) {
    if (domain[axis] == 1) continue;
    Loop inner{domain[axis], {}, folding != nullptr && (*folding)[axis] == 0};
    bool joins = !loops.empty();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      inner.strides.push_back(operands[i][axis]);
      joins = joins && loops.back().strides[i] == inner.strides[i] * inner.size;
    }
    if (joins) {
      inner.size *= loops.back().size;
      loops.pop_back();
    }
    loops.push_back(std::move(inner));
  }
  while (loops.size() < 2) loops.insert(loops.begin(), {1, Ints(operands.size(), 0), false});
  return loops;
}

/// If an operand is contiguous along an outer loop, makes that the loop over rows.
bool pair_with_transposed_loop(std::vector<Loop>& loops) {
  for (std::size_t operand = 0; operand < loops.back().strides.size(); ++operand) {
    if (std::abs(loops.back().strides[operand]) <= 1) continue;
    const auto fast =
        std::ranges::find_if(loops, [&](const Loop& loop) { return std::abs(loop.strides[operand]) == 1; });
    if (fast == loops.end()) continue;
    std::rotate(fast, fast + 1, loops.end() - 1);
    return true;
  }
  return false;
}

}  // namespace

Tiling::Tiling(const std::vector<Strides>& operands, std::int64_t capacity) : tile_columns(capacity) {
  for (const Strides& strides : operands) walks.push_back({strides[0], strides[1], {}});
}

Tiling::Tiling(const Shape& domain, const Axes& order, const std::vector<Strides>& operands,
               const Strides* folding, std::int64_t capacity) {
  std::vector<Loop> loops = coalesce(domain, order, operands, folding);
  const bool is_transposed = pair_with_transposed_loop(loops);
  Loop& across = loops.back();
  Loop& down = loops[loops.size() - 2];
  rows = down.size;
  columns = across.size;

  if (is_transposed) capacity = std::min(capacity, kTransposedTile);
  const std::int64_t widest =
      is_transposed ? std::max(kTransposedColumns, capacity / rows / kMostLanes * kMostLanes) : capacity;
  tile_columns = std::min(columns, round_up(ceil_div(columns, ceil_div(columns, widest)),
                                            is_transposed ? kMostLanes : kChainBlock));
  bool packs_rows = false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    packs_rows = packs_rows || (down.strides[i] != 0 && down.strides[i] != tile_columns * across.strides[i]);
  }
  tile_rows =
      !is_transposed && packs_rows && tile_columns >= kLongRow ? 1 : std::min(rows, capacity / tile_columns);
  if (const std::int64_t unit = kChainUnit / std::gcd(kChainUnit, tile_columns);
      tile_rows < rows && tile_rows > unit) {
    tile_rows -= tile_rows % unit;
  }

  for (std::size_t i = 0; i < operands.size(); ++i) {
    walks.push_back({down.strides[i], across.strides[i], {}});
    down.strides[i] *= tile_rows;
    across.strides[i] *= tile_columns;
  }
  down.size = ceil_div(rows, tile_rows);
  across.size = ceil_div(columns, tile_columns);

  for (const bool folded : {false, true}) {
    for (const Loop& loop : loops) {
      if (loop.is_folded != folded) continue;
      if (&loop == &down) row_axis = grid.size();
      if (&loop == &across) column_axis = grid.size();
      if (folded) tiles_per_fold *= loop.size;
      grid.push_back(loop.size);
      for (std::size_t i = 0; i < walks.size(); ++i) walks[i].grid_strides.push_back(loop.strides[i]);
    }
  }
}

}  // namespace ascus::cpu
