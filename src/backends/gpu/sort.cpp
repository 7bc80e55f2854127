#include <bit>

#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "backends/gpu/source.h"

// Batcher's bitonic sort. For each `size` 2, 4, ..., items `gap` apart are ordered, for gaps from size / 2
// down to 1; runs of `size` items alternate in direction. Gaps within a group's tile are done in its shared
// memory.

namespace ascus::gpu {
namespace {

Source over(const SortedLines& lines) {
  Source source(0);
  source.output("keys", DType::UInt64, lines.count);
  source.output("positions", DType::UInt32, lines.count);
  source.count("count", lines.count);
  source.count("padded", lines.padded);
  return source;
}

std::string exchange(std::string_view keys, std::string_view positions, std::string_view index_of_a) {
  return text(R"(
        const u64 key_a = {0}[a], key_b = {0}[b];
        const u32 position_a = {1}[a], position_b = {1}[b];
        const bool descends = key_a > key_b || (key_a == key_b && position_a > position_b);
        if (descends == (({2} & (padded - 1) & size) == 0)) {{
          {0}[a] = key_b; {0}[b] = key_a; {1}[a] = position_b; {1}[b] = position_a;
        }})",
              keys, positions, index_of_a);
}

KernelPtr within_tiles(const SortedLines& lines, std::int64_t first_size, std::int64_t last_size) {
  Source source = over(lines);
  source.count("first_size", first_size);
  source.count("last_size", last_size);
  source.define("exchange", exchange("tile_keys", "tile_positions", "(start + a)"));
  return source.in_groups(ceil_div(lines.count, 2 * gpu().properties().group_size), R"(
  SHARED u64 tile_keys[2 * GROUP];
  SHARED u32 tile_positions[2 * GROUP];
  const idx start = (idx)GROUP_ID * 2 * GROUP;
  for (idx i = LANE; i < 2 * GROUP && start + i < count; i += GROUP) {
    tile_keys[i] = keys[start + i];
    tile_positions[i] = positions[start + i];
  }
  for (idx size = first_size; size <= last_size; size *= 2) {
    for (idx gap = size / 2 < GROUP ? size / 2 : GROUP; gap > 0; gap /= 2) {
      BARRIER;
      const idx a = 2 * LANE - (LANE & (gap - 1)), b = a + gap;
      if (start + b < count) {$exchange
      }
    }
  }
  BARRIER;
  for (idx i = LANE; i < 2 * GROUP && start + i < count; i += GROUP) {
    keys[start + i] = tile_keys[i];
    positions[start + i] = tile_positions[i];
  })");
}

KernelPtr across_tiles(const SortedLines& lines, std::int64_t size, std::int64_t gap) {
  Source source = over(lines);
  source.count("size", size);
  source.count("gap", gap);
  source.define("exchange", exchange("keys", "positions", "a"));
  return source.for_each(lines.count / 2, R"(
  FOR_EACH(i, count / 2) {
    const idx a = 2 * i - (i & (gap - 1)), b = a + gap;$exchange
  })");
}

}  // namespace

SortedLines::SortedLines(Sequence& sequence, std::int64_t lines, std::int64_t length)
    : padded(static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(length))),
      count(lines * padded),
      keys(sequence.temporary({DType::UInt64, {count}})),
      positions(sequence.temporary({DType::UInt32, {count}})) {
  if (padded > std::numeric_limits<std::uint32_t>::max()) throw Unsupported();
}

void SortedLines::sort(Sequence& sequence) const {
  if (padded == 1) return;
  const std::int64_t tile = 2 * gpu().properties().group_size;
  sequence.add(within_tiles(*this, 2, std::min(padded, tile)), {keys, positions});
  for (std::int64_t size = 2 * tile; size <= padded; size *= 2) {
    for (std::int64_t gap = size / 2; gap >= tile; gap /= 2)
      sequence.add(across_tiles(*this, size, gap), {keys, positions});
    sequence.add(within_tiles(*this, size, size), {keys, positions});
  }
}

}  // namespace ascus::gpu
