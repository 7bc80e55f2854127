#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/source.h"
#include "parallel/layout.h"

namespace ascus {

/// Further cuts of one axis, among ranks that would otherwise update copies of a weight.
struct OptimizerCuts {
  std::int64_t axis = 0;
  Cuts cuts;

  bool operator==(const OptimizerCuts&) const = default;
};

/// Where a variable is kept between calls.
struct Residence {
  Layout layout;
  OptimizerCuts further;
  std::int16_t stage = Phase::kNone;  ///< None, if every stage keeps it.

  Layout kept() const {
    Layout all = layout;
    if (!further.cuts.empty()) all.axes[further.axis].append(further.cuts);
    return all;
  }
};

/// What the planner is told of a variable.
struct StateSettings {
  bool is_parameter = false;  ///< Any other is whole, on every rank.
  std::optional<Layout> layout;
  /// For one that an earlier plan has placed. It overrides `layout`.
  std::optional<Residence> residence;
  bool may_shard_optimizer = true;
  bool is_gathered_again = false;  ///< As at the third level, whatever the level is.
  bool is_fused = true;            ///< Whether its gradient may share a bucket.
};

enum class Search : std::uint8_t {
  Wishes,       ///< What no wish speaks of is data parallel.
  Propagation,  ///< Wishes spread to wherever that saves something.
  Everything,
};

enum class Timetable : std::uint8_t { AllForwardFirst, OneForwardOneBackward };

struct PlanSettings {
  std::int32_t stage_count = 1;
  std::int32_t stage_size = 1;  ///< Layouts speak of the ranks of one stage.
  std::int32_t rank = 0;
  Search search = Search::Wishes;
  Timetable schedule = Timetable::OneForwardOneBackward;

  std::vector<Layout> arguments;
  std::vector<StateSettings> state;

  /// 1 shards weights and the optimizer's state, 2 the sums of micro-batches' gradients too, and 3 gathers a
  /// weight anew for each use. 0 shards nothing.
  std::int32_t optimizer_level = 0;
  std::int32_t optimizer_parts = 0;  ///< 0 for as many as there are copies.
  std::int64_t smallest_sharded_bytes = 0;

  std::int64_t memory_bytes = 0;  ///< Of one device.
  std::int64_t bucket_bytes = 0;
  /// The choices of an earlier plan for the same graph, to use in place of a search.
  std::vector<std::uint64_t> choices;
  /// Is shown this rank's term of each gradient, before the sum, with the position of its variable.
  std::function<void(std::size_t, const Tensor&)> on_local_gradient;
};

}  // namespace ascus
