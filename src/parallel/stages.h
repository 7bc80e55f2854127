#pragma once

#include <vector>

#include "parallel/problem.h"

namespace ascus {

/// The stage that computes each node, or keeps each variable. What depends on no stage's weights has none,
/// and is computed by every stage that needs it.
std::vector<std::int16_t> assign_stages(const Problem& problem);

/// One leg of one micro-batch, in one direction.
struct Turn {
  Phase phase;
  std::int32_t time = 0;
};

/// When each stage takes each turn, in the order of time. `stages` has the stage of each leg.
std::vector<Turn> plan_turns(const std::vector<std::int16_t>& stages, std::int16_t micro_batch_count,
                             bool has_backward, const PlanSettings& settings);

struct Order {
  std::vector<std::int32_t> nodes;
  std::vector<Turn> turns;
};

/// One order for all ranks, each of which leaves out the other stages' nodes. No two can then wait for each
/// other.
Order order_nodes(const Problem& problem);

}  // namespace ascus
