#pragma once

#include <vector>

#include "core/graph.h"

namespace ascus {

/// The optimizer steps of many weights as one node. Its operands and results are those of each step in turn.
struct JointUpdate final : Composite {
  struct Step {
    /// Of a MomentumUpdate or an AdamUpdate. The gradient follows the operands that the results replace.
    static constexpr std::size_t kOperands = 5;

    Step(const Composite& update, std::size_t results)
        : rule(std::static_pointer_cast<const Composite>(update.shared_from_this())), result_count(results) {}
    std::size_t input_count() const { return kOperands + (is_row_sparse ? 1 : 0); }

    std::shared_ptr<const Composite> rule;
    std::size_t result_count;
    /// The gradient is then a list of rows, and one more operand says, with indices from zero, to which rows
    /// of an array of zeros they are added.
    bool is_row_sparse = false;
  };

  explicit JointUpdate(std::vector<Step> all) : steps(std::move(all)) {}
  std::string_view name() const override { return "joint_update"; }
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;

  std::vector<Step> steps;
};

/// Hands an optimizer step the rows of an embedding's gradient, so that the mostly zero whole is never made.
Graph keep_gradients_sparse(Graph graph);

/// Lets each optimizer step wait for the next ones, for as long as their gradients stay in cache.
Graph join_updates(const Graph& graph);

}  // namespace ascus
