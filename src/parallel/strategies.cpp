#include "parallel/strategies.h"
#include "ops/elementwise_family.h"

#include <algorithm>
#include <map>
#include <set>

namespace ascus {
namespace {

/// One call of something sharded: the nodes from its first mark to its last.
class ShardedCall {
 public:
  ShardedCall(const Problem& problem, std::int32_t first, std::int32_t last)
      : problem_(problem),
        base_(problem.sites[first].first_factor),
        ties_(problem.sites[last].first_factor + problem.sites[last].sizes.size() - base_) {
    for (std::int32_t node = first; node <= last; ++node) problem.link_factors(node, first, ties_);
    for (const PlanSite& site : std::span(problem.sites).subspan(first, last - first + 1)) {
      const auto tie = [&](std::size_t factor) {
        return ties_.find(site.first_factor + static_cast<std::int32_t>(factor) - base_);
      };
      for (std::size_t a = 0; a < site.sizes.size(); ++a) {
        for (std::size_t b = 0; b < site.sizes.size(); ++b) together_.emplace(tie(a), tie(b));
      }
    }
  }

  Layout layout_for(std::int32_t node, const Ints& counts) {
    Layout layout = Layout::whole(std::ssize(counts));
    const auto tie_of = [&](std::int64_t axis) {
      return ties_.find(problem_.factor_of({node, 0}, axis) - base_);
    };
    // Axes that an earlier operand has settled go first, so that the others avoid their cuts.
    for (const bool reuses : {true, false}) {
      for (std::int64_t axis = 0; axis < std::ssize(counts); ++axis) {
        if (problem_.factor_of({node, 0}, axis) < 0 || part_count(layout.axes[axis]) == counts[axis])
          continue;
        Cuts& cuts = chosen_[{tie_of(axis), counts[axis]}];
        const bool is_free = std::ranges::none_of(cuts, [&](Cut cut) { return layout.uses(cut); });
        if (reuses && (cuts.empty() || !is_free)) continue;
        if (!reuses) cuts = pick(tie_of(axis), counts[axis], layout.cuts());
        layout.axes[axis] = cuts;
      }
    }
    return layout;
  }

 private:
  /// Cuts that make `count` parts, other than `taken`; if possible, none that the same op uses for something
  /// else.
  Cuts pick(std::int32_t tie, std::int64_t count, const Cuts& taken) const {
    Cuts avoided = taken;
    for (const auto& [other, cuts] : chosen_) {
      if (other.first != tie && together_.contains({tie, other.first})) avoided.append(cuts);
    }
    Cuts picked;
    for (const Cuts* excluded : {static_cast<const Cuts*>(&avoided), &taken}) {
      for (const Cut cut : problem_.mesh) {
        if (!excluded->contains(cut) && !picked.contains(cut) && count / part_count(picked) % cut.size == 0)
          picked.push_back(cut);
      }
    }
    std::ranges::sort(picked, std::greater(), &Cut::stride);
    return picked;
  }

  const Problem& problem_;
  std::int32_t base_;
  DisjointSets ties_;
  std::set<std::pair<std::int32_t, std::int32_t>> together_;
  std::map<std::pair<std::int32_t, std::int64_t>, Cuts> chosen_;
};

}  // namespace

void grant_wishes(Problem& problem) {
  const auto mark_at = [&](std::int32_t node) { return problem.graph.nodes[node].as<Wished>(); };
  std::map<const Strategy*, std::vector<std::int32_t>> marks;
  for (std::int32_t node = 0; node < problem.node_count(); ++node) {
    if (const Wished* const mark = mark_at(node)) marks[mark->strategy.get()].push_back(node);
  }
  for (const auto& [strategy, nodes] : marks) {
    std::int32_t last = nodes[0];
    for (const std::int32_t node : nodes) last = mark_at(node)->is_gradient ? last : node;
    ShardedCall call(problem, nodes[0], last);
    std::vector<std::optional<Layout>> granted(strategy->wishes.size());
    for (const std::int32_t node : nodes) {
      const Wish& wish = mark_at(node)->wish();
      std::optional<Layout>& layout = granted[mark_at(node)->index];
      if (!layout && wish.layout) layout = refined(*wish.layout, problem.mesh);
      if (!layout && wish.counts && node <= last) layout = call.layout_for(node, *wish.counts);
      problem.sites[node].fixed = layout;
    }
  }
  for (std::int32_t node = 0; node < problem.node_count(); ++node) {
    if (mark_at(node) == nullptr) continue;
    std::int32_t source = problem.sites[node].operands[0].node;
    while (problem.graph.nodes[source].as<Cast>() != nullptr) source = problem.sites[source].operands[0].node;
    if (PlanSite& site = problem.sites[source]; site.state >= 0 && !site.fixed)
      site.fixed = problem.sites[node].fixed;
  }
}

}  // namespace ascus
