#pragma once

#include <memory>
#include <vector>

#include "parallel/mover.h"
#include "parallel/settings.h"
#include "parallel/stages.h"
#include "runtime/captured_function.h"

namespace ascus {

/// One rank's program, and what it assumes.
struct Plan {
  /// It takes this rank's slices. The variables that other stages keep have no elements, along their first
  /// axis.
  std::shared_ptr<CapturedFunction> function;
  std::vector<Residence> residences;  ///< One for each variable.
  std::vector<std::uint64_t> choices;
  std::vector<Transfer> transfers;
  std::vector<Turn> turns;  ///< This stage's.
  double flops = 0;
};

/// Divides a function that was captured on whole tensors among the ranks. All arrive at the same plan.
Plan make_plan(const CapturedFunction& whole, const PlanSettings& settings);

/// This rank's slice of what `generate` gives for a random key, computed without the rest where it can be.
Tensor generate_slice(const std::function<Tensor(const Tensor&)>& generate, const Tensor& key,
                      const Layout& layout, std::int32_t rank_count, std::int32_t rank);

}  // namespace ascus
