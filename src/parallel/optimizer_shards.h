#pragma once

#include <vector>

#include "parallel/problem.h"

namespace ascus {

struct OptimizerShards {
  /// For each node, the cuts that were added to the factor with the number `axis`.
  std::vector<OptimizerCuts> added;
  /// The nodes whose results are gathered for each reader anew, and not kept.
  std::vector<bool> is_gathered_again;
};

/// Where several ranks would make the same update to copies of a weight, gives each a part of it instead: of
/// the gradient, of all that is computed from that, and of the weight and the state that go into it.
OptimizerShards shard_optimizer(const Problem& problem, std::vector<Share>& shares);

}  // namespace ascus
