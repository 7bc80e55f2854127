#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "backends/cpu/attention_rows.h"
#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "core/strides.h"
#include "core/threads.h"

// Scores exist one tile at a time, and the gradient computes them again (Dao et al., "FlashAttention", 2022).

namespace ascus::cpu {
namespace {

using enum Attention::Position;

/// The queries in a tile. Few waste less beside a causal mask's edge, but the gradient sums over them.
constexpr std::int64_t kForwardRows = 4 * kGemmRows;
constexpr std::int64_t kGradientRows = 8 * kGemmRows;
constexpr std::int64_t kTileKeys = 256;
/// Not a power of two, so that a tile's columns spread over the cache.
constexpr std::int64_t kTilePitch = kTileKeys + 16;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Part `index` of `count` of [0, size), cut at multiples of `unit`.
Range part_of(std::int64_t size, std::int64_t index, std::int64_t count, std::int64_t unit) {
  const std::int64_t units = ceil_div(size, unit);
  return {std::min(size, units * index / count * unit), std::min(size, units * (index + 1) / count * unit)};
}

/// `from` is gapless.
void copy_rows(const Target& from, const Target& to, Range rows) {
  for (std::int64_t row = rows.first; row < rows.last; ++row) {
    prefetch(to.from(row + 8, 0).data, from.pitch);
    std::copy_n(from.from(row, 0).data, from.pitch, to.from(row, 0).data);
  }
}

/// The sizes of an attention, and the strides of all its operands.
struct Geometry {
  /// `models` names the input whose layout each output takes, so that heads merge without a copy.
  Geometry(Lowering& lowering, std::size_t arguments, const Ints& models) : argument_count(arguments) {
    const Shape& query = lowering.inputs[kQuery].type.shape;
    const std::size_t rank = query.size();
    batch = query.slice(0, rank - 2);
    heads = element_count(batch);
    queries = query[rank - 2];
    depth = query.back();
    keys = lowering.inputs[kKey].type.shape[rank - 2];
    width = lowering.inputs[kValue].type.shape.back();
    for (Operand& input : lowering.inputs) {
      Shape shape = input.type.shape;
      if (!shape.empty() && shape.back() != 1 && input.strides.back() != 1)
        input.strides = contiguous_strides(shape);
      while (shape.size() < rank) shape.insert_at(0, 1);
      strides.push_back(broadcast_strides(input.type.shape, input.strides, shape));
      for (std::size_t axis = 0; axis < rank; ++axis) strides.back()[axis] *= shape[axis] == 1 ? 0 : 1;
    }
    for (std::size_t i = 0; i < models.size(); ++i) {
      const Operand& model = lowering.inputs[models[i]];
      Axes order = repeats_elements(model.type.shape, model.strides)
                       ? all_axes(rank - 1)
                       : memory_order(model.strides.slice(0, rank - 1));
      order.push_back(static_cast<std::int64_t>(rank) - 1);
      strides.push_back(lowering.outputs[i].strides = dense_strides(lowering.outputs[i].type.shape, order));
    }
  }

  /// The grain for items that each do `1 / parts` of a head.
  std::int64_t grain(std::int64_t parts) const {
    return grain_for((queries + 4) * keys * (depth + width + 16) / 8 / parts);
  }

  std::size_t argument_count;  ///< Of the forward pass.
  Shape batch;
  std::int64_t heads;
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t depth;  ///< Of queries and keys.
  std::int64_t width;  ///< Of values.
  std::vector<Strides> strides;
};

/// One thread's work, on one head at a time.
class Worker {
 public:
  Worker(const Geometry& geometry, FloatOperands operands, std::int64_t tile_rows, std::int64_t floats)
      : size_(geometry), at_(operands), tile_rows_(tile_rows), memory_(floats) {}

  static void attend(const Geometry& geometry, FloatOperands operands, std::int64_t parts, Claims& items);
  static void differentiate(const Geometry& geometry, FloatOperands operands, std::int64_t parts,
                            Claims& items);

 private:
  Target target(std::size_t operand) const {
    const Strides& strides = size_.strides[operand];
    return {at_[operand] + offset_of(head_, size_.batch, strides), strides[strides.size() - 2]};
  }
  Matrix matrix(std::size_t operand) const {
    const Target rows = target(operand);
    return {rows.data, rows.pitch};
  }

  Scoring scoring(std::int64_t query, std::int64_t key) const {
    return {*at_[kScale], mask_.data == nullptr ? nullptr : mask_.from(query, key).data,
            size_.argument_count > kFill ? at_[kFill] : nullptr};
  }

  /// Masked keys are skipped only where their weights would be exactly zero, and multiply nothing that
  /// would make NaN of that. The gradient gives its cotangent's position.
  void start(std::int64_t head, std::optional<std::size_t> cotangent = std::nullopt) {
    head_ = head;
    least_gap_ = kInfinity;
    if (size_.argument_count <= kMask) return;
    if (const Matrix mask = matrix(kMask); mask.data != mask_.data) {
      mask_ = mask;
      live_.assign(ceil_div(size_.queries, tile_rows_), {});
    }
    if (size_.queries <= tile_rows_) return;
    float flow =
        rows_.magnitude(matrix(kValue), size_.keys, size_.width) * static_cast<float>(2 * size_.width);
    if (cotangent) flow *= rows_.magnitude(matrix(*cotangent), size_.queries, size_.width);
    const float product = rows_.magnitude(matrix(kQuery), size_.queries, size_.depth) *
                          rows_.magnitude(matrix(kKey), size_.keys, size_.depth) *
                          static_cast<float>(size_.depth);
    if (std::isfinite(flow)) least_gap_ = 2 * product * std::abs(*at_[kScale]) + 110;
  }

  /// The keys that a tile of queries needs, from the start of a panel.
  Range keys_for(Range queries) {
    if (!std::isfinite(least_gap_)) return {0, size_.keys};
    LiveKeys& live = live_[queries.first / tile_rows_];
    if (live.last == 0) {
      live = {size_.keys, 0, kInfinity};
      for (std::int64_t query = queries.first; query < (mask_.down == 0 ? queries.first + 1 : queries.last);
           ++query) {
        const LiveKeys row = rows_.live_keys(scoring(query, 0), size_.keys);
        live = {std::min(live.first, row.first), std::max(live.last, row.last), std::min(live.gap, row.gap)};
      }
    }
    return live.gap > least_gap_ ? Range{live.first / panel_ * panel_, live.last} : Range{0, size_.keys};
  }

  /// Calls `visit` with each tile's share of `keys`. Tiles always end at the same keys, and so sums do not
  /// depend on how the work is divided.
  static void for_each_tile(Range keys, FunctionRef<void(Range)> visit) {
    for (std::int64_t first = keys.first; first < keys.last;) {
      const std::int64_t last = std::min(keys.last, (first / kTileKeys + 1) * kTileKeys);
      visit({std::exchange(first, last), last});
    }
  }

  float* take(std::int64_t floats) {
    return memory_.data() + std::exchange(taken_, taken_ + round_up(floats, 16));
  }

  void attend_tile(Range queries, const Panels& keys, const Panels& values, float* scores);
  void differentiate_head(Range queries, Range keys, bool finds_queries, bool finds_keys);

  const Geometry& size_;
  FloatOperands at_;
  std::int64_t tile_rows_;
  FloatBlock memory_;
  std::int64_t taken_ = 0;
  AttentionRows rows_ = attention_rows();
  std::int64_t panel_ = panel_width();
  std::int64_t head_ = -1;
  Matrix mask_{nullptr, 0};
  std::vector<LiveKeys> live_;  ///< For each tile of queries, found when first needed.
  float least_gap_ = kInfinity;
};

void Worker::attend_tile(Range queries, const Panels& keys, const Panels& values, float* scores) {
  const std::int64_t count = queries.size();
  const Matrix query = matrix(kQuery).from(queries.first, 0);
  const Target result = target(size_.argument_count).from(queries.first, 0);
  std::array<RunningSoftmax, kForwardRows> states{};
  states.fill({-kInfinity, 0});
  bool has_begun = false;
  for_each_tile(keys_for(queries), [&](Range tile) {
    const GemmSize scored{count, tile.size(), size_.depth};
    const GemmSize mixed{count, size_.width, tile.size()};
    if (keys.data != nullptr) {
      multiply(scored, query, keys.from(0, tile.first), {scores, kTilePitch});
    } else {
      multiply(scored, query, matrix(kKey).from(tile.first, 0).transposed(), {scores, kTilePitch});
    }
    for (std::int64_t row = 0; row < count; ++row) {
      const float factor = rows_.weigh(scores + row * kTilePitch, tile.size(),
                                       scoring(queries.first + row, tile.first), states[row]);
      if (has_begun) rows_.scale(result.from(row, 0).data, size_.width, factor);
    }
    const Target sum = result.accumulating(std::exchange(has_begun, true));
    if (values.data != nullptr) {
      multiply(mixed, {scores, kTilePitch}, values.from(tile.first, 0), sum);
    } else {
      multiply(mixed, {scores, kTilePitch}, matrix(kValue).from(tile.first, 0), sum);
    }
  });
  const Target statistics = target(size_.argument_count + 1).from(queries.first, 0);
  for (std::int64_t row = 0; row < count; ++row) {
    float* const pair = statistics.from(row, 0).data;
    pair[0] = states[row].peak;
    pair[1] = 1 / states[row].total;
    rows_.scale(result.from(row, 0).data, size_.width, pair[1]);
  }
}

/// An item is every `parts`th tile of one head's queries, which evens out the work under a causal mask.
void Worker::attend(const Geometry& geometry, FloatOperands operands, std::int64_t parts, Claims& items) {
  const bool packs = geometry.queries > kGemmRows;
  const std::int64_t key_floats = packs ? packed_size(geometry.depth, geometry.keys) : 0;
  const std::int64_t value_floats = packs ? packed_size(geometry.keys, geometry.width) : 0;
  Worker worker(geometry, operands, kForwardRows, key_floats + value_floats + kForwardRows * kTilePitch + 32);
  float* const key_memory = worker.take(key_floats);
  float* const value_memory = worker.take(value_floats);
  float* const scores = worker.take(0);
  Panels keys{};
  Panels values{};
  items.for_each([&](std::int64_t item) {
    if (item / parts != worker.head_) {
      worker.start(item / parts);
      if (packs) keys = pack(worker.matrix(kKey).transposed(), geometry.depth, geometry.keys, key_memory);
      if (packs) values = pack(worker.matrix(kValue), geometry.keys, geometry.width, value_memory);
    }
    for (std::int64_t first = item % parts * kForwardRows; first < geometry.queries;
         first += parts * kForwardRows) {
      worker.attend_tile({first, std::min(geometry.queries, first + kForwardRows)}, keys, values, scores);
    }
  });
}

void Worker::differentiate_head(Range queries, Range keys, bool finds_queries, bool finds_keys) {
  const std::size_t saved = size_.argument_count;
  const std::int64_t depth = size_.depth;
  const std::int64_t width = size_.width;
  const Matrix query = matrix(kQuery);
  const Matrix result = matrix(saved);
  const Matrix statistics = matrix(saved + 1);
  const Matrix g = matrix(saved + 2);
  const Target of_query = target(saved + 3);

  taken_ = 0;
  // The results' rows may lie far apart, in few of the cache's sets, so the sums are kept elsewhere.
  const auto zeros = [&](std::int64_t columns) {
    const Target sums{take(size_.keys * columns), columns};
    std::fill_n(sums.from(keys.first, 0).data, keys.size() * columns, 0.F);
    return sums.accumulating();
  };
  const Target of_key = zeros(depth);
  const Target of_value = zeros(width);
  const auto packed = [&](Matrix b, std::int64_t k, std::int64_t n) {
    return pack(b, k, n, take(packed_size(k, n)));
  };
  const Panels key_columns = packed(matrix(kKey).transposed(), depth, size_.keys);
  const Panels value_columns = packed(matrix(kValue).transposed(), width, size_.keys);
  const Panels key_rows = packed(matrix(kKey), size_.keys, depth);
  float* const weights = take(kGradientRows * kTilePitch);
  float* const of_scores = take(kGradientRows * kTilePitch);
  const std::int64_t taken_for_head = taken_;

  for (std::int64_t first = queries.first; first < queries.last; first += kGradientRows) {
    const std::int64_t count = std::min(kGradientRows, queries.last - first);
    const Range live = keys_for({first, first + count});
    taken_ = taken_for_head;
    for (std::int64_t row = first; row < first + count; ++row) {
      prefetch(result.from(row, 0).data, width);
      prefetch(of_query.from(row, 0).data, depth);
    }
    const Panels query_rows = packed(query.from(first, 0), count, depth);
    const Panels g_rows = packed(g.from(first, 0), count, width);
    for_each_tile({std::max(live.first, keys.first), std::min(live.last, keys.last)}, [&](Range tile) {
      multiply({count, tile.size(), depth}, query.from(first, 0), key_columns.from(0, tile.first),
               {weights, kTilePitch});
      multiply({count, tile.size(), width}, g.from(first, 0), value_columns.from(0, tile.first),
               {of_scores, kTilePitch});
      for (std::int64_t row = 0; row < count; ++row) {
        const float level =
            rows_.inner_product(result.from(first + row, 0).data, g.from(first + row, 0).data, width);
        rows_.differentiate(weights + row * kTilePitch, of_scores + row * kTilePitch, tile.size(),
                            scoring(first + row, tile.first), statistics.from(first + row, 0).data, level);
      }
      if (finds_queries) {
        multiply({count, depth, tile.size()}, {of_scores, kTilePitch}, key_rows.from(tile.first, 0),
                 of_query.from(first, 0).accumulating(tile.first > live.first));
      }
      if (!finds_keys) return;
      multiply({tile.size(), depth, count}, {of_scores, 1, kTilePitch}, query_rows,
               of_key.from(tile.first, 0));
      multiply({tile.size(), width, count}, {weights, 1, kTilePitch}, g_rows, of_value.from(tile.first, 0));
    });
  }
  if (!finds_keys) return;
  copy_rows(of_key, target(saved + 4), keys);
  copy_rows(of_value, target(saved + 5), keys);
}

/// A head that is cut into parts has its scores computed twice: by queries, and by keys.
void Worker::differentiate(const Geometry& geometry, FloatOperands operands, std::int64_t parts,
                           Claims& items) {
  const std::int64_t floats = packed_size(geometry.depth + geometry.width, geometry.keys) +
                              packed_size(geometry.keys + kGradientRows, geometry.depth) +
                              packed_size(kGradientRows, geometry.width) + 2 * kGradientRows * kTilePitch +
                              geometry.keys * (geometry.depth + geometry.width) + 160;
  Worker worker(geometry, operands, kGradientRows, floats);
  const Range queries{0, geometry.queries};
  const Range keys{0, geometry.keys};
  items.for_each([&](std::int64_t item) {
    worker.start(item / parts, geometry.argument_count + 2);
    if (parts == 1) {
      worker.differentiate_head(queries, keys, true, true);
    } else {
      worker.differentiate_head(part_of(geometry.queries, item % parts, parts, kGradientRows), keys, true,
                                false);
      worker.differentiate_head(queries, part_of(geometry.keys, item % parts, parts, worker.panel_), false,
                                true);
    }
  });
}

}  // namespace

KernelPtr lower(const Attention& /*composite*/, Lowering& lowering) {
  return float_kernel(
      [geometry = Geometry(lowering, lowering.inputs.size(), {kQuery, kQuery})](FloatOperands at) {
        const std::int64_t parts = std::min(ceil_div(4 * available_threads() - 3, geometry.heads),
                                            ceil_div(geometry.queries, kForwardRows));
        with_claims(geometry.heads * parts, geometry.grain(parts),
                    [&](Claims& items) { Worker::attend(geometry, at, parts, items); });
      });
}

KernelPtr lower(const AttentionGradient& /*composite*/, Lowering& lowering) {
  return float_kernel(
      [geometry = Geometry(lowering, lowering.inputs.size() - 3, {kQuery, kKey, kValue})](FloatOperands at) {
        const std::int64_t parts = std::clamp<std::int64_t>(available_threads() / geometry.heads, 1,
                                                            ceil_div(geometry.queries, kGradientRows));
        with_claims(geometry.heads * parts, geometry.grain(parts),
                    [&](Claims& items) { Worker::differentiate(geometry, at, parts, items); });
      });
}

}  // namespace ascus::cpu
