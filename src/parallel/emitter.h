#pragma once

#include <vector>

#include "parallel/optimizer_shards.h"
#include "parallel/plan.h"

namespace ascus {

/// All that has been decided about a problem.
struct Decisions {
  std::vector<Share> shares;
  OptimizerShards optimizer;
  std::vector<std::int16_t> stages;
  Order order;
};

struct RankProgram {
  /// It has the problem's inputs, its results, and then the new values of the inputs in `updated`.
  Graph graph;
  std::vector<std::int32_t> updated;
  std::vector<Transfer> transfers;
  double flops = 0;
};

/// `token` is the position of the input that orders effects, which is always among those updated.
RankProgram emit(const Problem& problem, const Decisions& decisions, std::size_t token);

}  // namespace ascus
