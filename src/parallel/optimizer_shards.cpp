#include "parallel/optimizer_shards.h"

#include <algorithm>

#include "ops/elementwise_family.h"

namespace ascus {
namespace {

class Sharder {
 public:
  Sharder(const Problem& problem, std::vector<Share>& shares)
      : problem_(problem),
        shares_(shares),
        result_{std::vector<OptimizerCuts>(shares.size()), std::vector<bool>(shares.size())} {}

  OptimizerShards run() && {
    for (std::int32_t node = 0; node < problem_.node_count(); ++node) {
      if (const StateSettings* const state = state_of(node); state != nullptr && state->residence)
        add(node, state->residence->further);
    }
    for (std::int32_t node = 0; node < problem_.node_count(); ++node) {
      if (const std::optional<std::int32_t> weight = problem_.weight_of(node)) {
        if (is_open(*weight) && result_.added[*weight].cuts.empty()) add(*weight, choose_for(*weight));
        add(node, result_.added[*weight]);
      } else if (problem_.graph.nodes[node].primitive) {
        follow_operands(node, [&](std::int32_t operand) { return state_of(operand) == nullptr; });
      }
    }
    for (std::int32_t node = problem_.node_count(); node-- > 0;) follow_readers(node);
    for (std::int32_t node = 0; node < problem_.node_count(); ++node) keep_sharded_until_used(node);
    return std::move(result_);
  }

 private:
  const StateSettings* state_of(std::int32_t node) const {
    const std::int32_t position = problem_.sites[node].state;
    return position < 0 ? nullptr : &problem_.settings.state[position];
  }

  bool is_open(std::int32_t input) const {
    const StateSettings* const state = state_of(input);
    return state != nullptr && state->is_parameter && !state->residence;
  }

  OptimizerCuts choose_for(std::int32_t weight) const {
    const PlanSettings& settings = problem_.settings;
    const Type& type = problem_.graph.type({weight, 0});
    const Type slice{type.dtype,
                     problem_.result_layout({weight, 0}, shares_[weight]).slice_shape(type.shape)};
    if (settings.optimizer_level == 0 || !state_of(weight)->may_shard_optimizer ||
        byte_count(slice) < settings.smallest_sharded_bytes)
      return {};
    // Neighbouring ranks first, as they are the likeliest to share a host.
    Cuts spare;
    for (std::size_t i = problem_.mesh.size(); i-- > 0;) {
      const Cut cut = problem_.mesh[i];
      if (!shares_[weight].uses(cut) && settings.optimizer_parts % (part_count(spare) * cut.size) == 0)
        spare.insert_at(0, cut);
    }
    for (std::int64_t axis = 0; axis < slice.rank(); ++axis) {
      if (slice.shape[axis] % part_count(spare) == 0) return {axis, spare};
    }
    return {};
  }

  /// Does nothing where the site cannot take the cuts.
  void add(std::int32_t node, const OptimizerCuts& further) {
    const PlanSite& site = problem_.sites[node];
    Share& share = shares_[node];
    if (further.cuts.empty() || further.axis == Division::kWhole || further.axis >= std::ssize(site.sizes) ||
        !result_.added[node].cuts.empty() || site.division.flops > 0) {
      return;
    }
    Share changed = share;
    changed.partial.clear();
    const std::int64_t parts = part_count(share.factors[further.axis]) * part_count(further.cuts);
    const bool is_foreign = std::ranges::any_of(changed.factors, [&](const Cuts& cuts) {
      return std::ranges::any_of(cuts, [&](Cut cut) { return !problem_.mesh.contains(cut); });
    });
    if (site.sizes[further.axis] == 0 || site.sizes[further.axis] % parts != 0 || is_foreign ||
        std::ranges::any_of(further.cuts, [&](Cut cut) { return changed.uses(cut); })) {
      return;
    }
    for (const Cut cut : share.partial) {
      if (!further.cuts.contains(cut)) changed.partial.push_back(cut);
    }
    changed.factors[further.axis].append(further.cuts);
    share = std::move(changed);
    result_.added[node] = further;
  }

  /// The cuts that a site has had added, on the axis of an operand or result with these labels.
  OptimizerCuts seen_by(std::int32_t node, const Ints& labels) const {
    const OptimizerCuts& added = result_.added[node];
    const auto* const found = std::ranges::find(labels, added.axis);
    return added.cuts.empty() || found == labels.end() ? OptimizerCuts()
                                                       : OptimizerCuts{found - labels.begin(), added.cuts};
  }

  template <class Filter>
  void follow_operands(std::int32_t node, const Filter& is_followed) {
    const PlanSite& site = problem_.sites[node];
    for (std::size_t i = 0; i < site.operands.size(); ++i) {
      const Value operand = site.operands[i];
      const OptimizerCuts brought =
          seen_by(operand.node, problem_.sites[operand.node].division.results[operand.index]);
      if (!brought.cuts.empty() && is_followed(operand.node))
        add(node, {site.division.operands[i][brought.axis], brought.cuts});
    }
  }

  /// A variable follows any reader, and an op only all of its readers.
  void follow_readers(std::int32_t node) {
    const Node& source = problem_.graph.nodes[node];
    if (source.types.size() > 1 || (source.is_input() && !is_open(node))) return;
    // At the first level, the gradients of micro-batches are added up whole, and scattered once.
    if (!shares_[node].partial.empty() && problem_.settings.optimizer_level < 2) return;
    OptimizerCuts wanted;
    for (const std::int32_t reader : problem_.readers[node]) {
      const PlanSite& site = problem_.sites[reader];
      const auto operand = std::ranges::find(site.operands, Value{node, 0}) - site.operands.begin();
      const OptimizerCuts asked = seen_by(reader, site.division.operands[operand]);
      if (asked.cuts.empty() && source.primitive) return;
      if (!asked.cuts.empty()) wanted = asked;
    }
    if (!wanted.cuts.empty()) add(node, {problem_.sites[node].division.results[0][wanted.axis], wanted.cuts});
  }

  void keep_sharded_until_used(std::int32_t node) {
    const Node& source = problem_.graph.nodes[node];
    if (const StateSettings* const state = state_of(node)) {
      result_.is_gathered_again[node] = !result_.added[node].cuts.empty() &&
                                        (problem_.settings.optimizer_level >= 3 || state->is_gathered_again);
    } else if ((source.as<View>() != nullptr || source.as<Cast>() != nullptr ||
                source.as<Wished>() != nullptr) &&
               result_.is_gathered_again[source.inputs[0].node]) {
      follow_operands(node, [](std::int32_t /*operand*/) { return true; });
      result_.is_gathered_again[node] = !result_.added[node].cuts.empty();
    }
  }

  const Problem& problem_;
  std::vector<Share>& shares_;
  OptimizerShards result_;
};

}  // namespace

OptimizerShards shard_optimizer(const Problem& problem, std::vector<Share>& shares) {
  return Sharder(problem, shares).run();
}

}  // namespace ascus
