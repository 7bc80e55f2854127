#include "kernel/grouping.h"

#include "ops/elementwise_family.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

constexpr std::int32_t kNone = Grouping::kNone;
/// A kernel's registers should stay in the first-level cache, and its streams within what prefetchers follow.
constexpr std::size_t kLargestGroup = 256;
constexpr int kMostSiblings = 16;
constexpr int kRecomputeBudget = 6;

class Grouper {
 public:
  explicit Grouper(const Graph& graph) : graph_(graph), recipes_(graph.nodes.size()), last_reader_(graph) {
    result_.group_of.assign(graph.nodes.size(), kNone);
    result_.escapes.assign(graph.nodes.size(), false);
    result_.is_recomputed.assign(graph.nodes.size(), false);
  }

  Grouping run() && {
    for (const Value output : graph_.outputs) result_.escapes[output.node] = true;
    for (const Node& node : graph_.nodes) {
      if (fuses(node)) continue;
      for (const Value input : node.inputs) result_.escapes[input.node] = true;
    }
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) {
      const Node& node = graph_.nodes[index];
      if (fuses(node)) {
        place(index);
        weigh_recomputing(index);
      } else {
        for (const Value input : node.inputs) close(input.node);
      }
    }
    for (Grouping::Group& group : result_.groups) std::ranges::sort(group.members);
    return std::move(result_);
  }

 private:
  struct State {
    Axes folded;  ///< A kernel's reductions all fold the same axes.
    int siblings = 0;
    bool is_open = true;
  };

  /// What computing a node again would take.
  struct Recipe {
    int cost = 0;
    std::optional<Value> load;
  };

  static bool fuses(const Node& node) {
    return (node.as<Elementwise>() != nullptr || node.as<Reduce>() != nullptr) &&
           element_count(node.types[0].shape) > 0;
  }

  void close(std::int32_t node) {
    if (const std::int32_t group = result_.group_of[node]; group != kNone) states_[group].is_open = false;
  }

  void place(std::int32_t index) {
    const Node& node = graph_.nodes[index];
    const auto* const reduce = node.as<Reduce>();
    const Shape& domain = reduce != nullptr ? graph_.type(node.inputs[0]).shape : node.types[0].shape;
    result_.group_of[index] = static_cast<std::int32_t>(states_.size());
    result_.groups.push_back({domain, {index}});
    states_.push_back({reduce != nullptr ? reduce->axes : Axes()});

    // A folded or broadcast value must be complete before it is read, which also rules out its group.
    for (const Value input : node.inputs) {
      if (graph_.producer(input).as<Reduce>() != nullptr || graph_.type(input).shape != domain)
        close(input.node);
    }
    for (const Value input : node.inputs) {
      if (!merge(index, input.node)) close(input.node);
    }
    // Siblings that read the same memory share one pass over it.
    for (const Value input : node.inputs) {
      if (graph_.type(input).shape != domain || result_.group_of[input.node] == result_.group_of[index])
        continue;
      if (graph_.producer(input).constant && element_count(domain) == 1) continue;
      std::optional<std::int32_t>& reader = last_reader_[memory_behind(input)];
      if (reader && result_.group_of[*reader] != result_.group_of[index] &&
          states_[result_.group_of[*reader]].siblings < kMostSiblings && merge(index, *reader)) {
        ++states_[result_.group_of[index]].siblings;
      }
      reader = index;
    }
  }

  /// The value whose memory is read on behalf of `value`.
  Value memory_behind(Value value) const {
    if (result_.is_recomputed[value.node]) value = recipes_[value.node].load.value_or(value);
    while (graph_.producer(value).as<View>() != nullptr) value = graph_.producer(value).inputs[0];
    return value;
  }

  /// Joins the groups of two nodes, if both are open and they fit. Returns whether they are now one.
  bool merge(std::int32_t node, std::int32_t other) {
    std::int32_t into = result_.group_of[node];
    std::int32_t from = result_.group_of[other];
    if (from == kNone || !states_[from].is_open) return false;
    if (from == into) return true;
    const auto size = [&](std::int32_t group) { return result_.groups[group].members.size(); };
    const Axes& ours = states_[into].folded;
    const Axes& theirs = states_[from].folded;
    if (result_.groups[into].domain != result_.groups[from].domain ||
        size(into) + size(from) > kLargestGroup || (!ours.empty() && !theirs.empty() && ours != theirs)) {
      return false;
    }
    if (size(from) > size(into)) std::swap(into, from);
    if (states_[into].folded.empty()) states_[into].folded = states_[from].folded;
    states_[into].siblings += states_[from].siblings;
    for (const std::int32_t member : std::exchange(result_.groups[from].members, {})) {
      result_.group_of[member] = into;
      result_.groups[into].members.push_back(member);
    }
    return true;
  }

  /// Computing again pays when it takes a few cheap ops and no more loads than the value itself would.
  void weigh_recomputing(std::int32_t index) {
    const Node& node = graph_.nodes[index];
    const auto* const op = node.as<Elementwise>();
    if (op == nullptr || result_.escapes[index]) return;
    Recipe recipe{std::max(op->cost(), 1)};
    for (const Value input : node.inputs) {
      if (graph_.type(input).shape != node.types[0].shape) continue;
      const Recipe part = result_.is_recomputed[input.node] ? recipes_[input.node] : Recipe{0, input};
      if (recipe.load && part.load && recipe.load != part.load) return;
      recipe.cost += part.cost;
      if (part.load) recipe.load = part.load;
    }
    recipes_[index] = recipe;
    result_.is_recomputed[index] = recipe.cost <= kRecomputeBudget;
  }

  const Graph& graph_;
  Grouping result_;
  std::vector<State> states_;
  std::vector<Recipe> recipes_;
  ValueMap<std::optional<std::int32_t>> last_reader_;
};

}  // namespace

Grouping group_for_fusion(const Graph& graph) { return Grouper(graph).run(); }

}  // namespace ascus
