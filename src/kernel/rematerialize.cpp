#include "kernel/rematerialize.h"

#include <numeric>
#include <unordered_map>

#include "graph/whole_graph.h"
#include "ops/elementwise_family.h"

namespace ascus {
namespace {

/// Below this peak, the time of one more pass over the data is worth more than the memory.
constexpr std::int64_t kLargePeak = std::int64_t{256} << 20;
constexpr std::int64_t kSmallestDropped = 256 << 10;
/// The most that computing one element again may cost, and the most large operands that it may read.
constexpr int kBudget = 10;
constexpr std::size_t kMostSources = 3;

class Rematerializer {
 public:
  explicit Rematerializer(Graph graph)
      : graph_(std::move(graph)), last_use_(graph_.nodes.size(), -1), is_dropped_(graph_.nodes.size()) {
    for (const Value output : graph_.outputs) last_use_[output.node] = kForEver;
    for (auto index = static_cast<std::int32_t>(graph_.nodes.size()); index-- > 0;) {
      const Node& node = graph_.nodes[index];
      const std::int32_t until = node.as<View>() != nullptr ? last_use_[index] : index;
      for (const Value input : node.inputs) last_use_[input.node] = std::max(last_use_[input.node], until);
    }
  }

  Graph run() && {
    if (find_peak() < kLargePeak) return std::move(graph_);
    for (std::int32_t index = 0; index < peak_; ++index) is_dropped_[index] = can_drop(index);
    return eliminate_dead_code(rebuild());
  }

 private:
  static constexpr std::int32_t kForEver = std::numeric_limits<std::int32_t>::max();

  /// Sets `peak_` to the node at which temporaries take the most bytes, and returns those.
  std::int64_t find_peak() {
    std::vector<std::int64_t> live(graph_.nodes.size() + 1);
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) {
      const Node& node = graph_.nodes[index];
      if (!node.primitive || node.as<View>() != nullptr) continue;
      for (const Type& type : node.types) {
        live[index] += byte_count(type);
        live[std::clamp<std::int64_t>(last_use_[index], index, std::ssize(graph_.nodes))] -= byte_count(type);
      }
    }
    std::partial_sum(live.begin(), live.end(), live.begin());
    peak_ = static_cast<std::int32_t>(std::ranges::max_element(live) - live.begin());
    return live[peak_];
  }

  bool waits(std::int32_t node) const { return last_use_[node] > peak_ && !is_dropped_[node]; }

  /// Whether a large operand would have to be computed again, rather than read.
  bool is_gone(Value operand, const Node& reader) const {
    const Node& node = graph_.producer(operand);
    return node.primitive && !waits(operand.node) && graph_.type(operand).shape == reader.types[0].shape;
  }

  bool can_drop(std::int32_t index) const {
    if (!waits(index) || last_use_[index] == kForEver || graph_.nodes[index].as<Elementwise>() == nullptr)
      return false;
    int budget = kBudget;
    Values sources;
    return byte_count(graph_.nodes[index].types[0]) >= kSmallestDropped && affords(index, budget, sources) &&
           sources.size() <= kMostSources;
  }

  /// Spends `budget` on the ops that lead to a node from values that wait anyway, which are its `sources`.
  bool affords(std::int32_t index, int& budget, Values& sources) const {
    const Node& node = graph_.nodes[index];
    const auto* const op = node.as<Elementwise>();
    if (op == nullptr) return false;
    budget -= std::max(op->cost(), 1);
    return budget >= 0 && std::ranges::all_of(node.inputs, [&](Value operand) {
             if (is_gone(operand, node)) return affords(operand.node, budget, sources);
             // Keeping any other operand must cost little.
             const bool is_small =
                 4 * element_count(graph_.type(operand).shape) <= element_count(node.types[0].shape);
             if (!is_small && !sources.contains(operand)) sources.push_back(operand);
             return is_small || graph_.type(operand).shape == node.types[0].shape;
           });
  }

  Graph rebuild() {
    Graph result;
    std::vector<std::int32_t> moved(graph_.nodes.size());
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) {
      Node node = graph_.nodes[index];
      for (Value& input : node.inputs)
        input.node =
            index > peak_ && is_dropped_[input.node] ? repeat(input.node, moved, result) : moved[input.node];
      moved[index] = result.append(std::move(node)).node;
    }
    for (const Value input : graph_.inputs) result.inputs.push_back({moved[input.node], input.index});
    for (const Value output : graph_.outputs) result.outputs.push_back({moved[output.node], output.index});
    return result;
  }

  /// Appends a second computation of a node, unless there is one. Recursion is bounded by the budget.
  std::int32_t repeat(std::int32_t index, const std::vector<std::int32_t>& moved, Graph& result) {
    if (const auto known = repeats_.find(index); known != repeats_.end()) return known->second;
    Node node = graph_.nodes[index];
    for (Value& input : node.inputs)
      input.node = is_gone(input, node) ? repeat(input.node, moved, result) : moved[input.node];
    return repeats_[index] = result.append(std::move(node)).node;
  }

  Graph graph_;
  std::vector<std::int32_t> last_use_;  ///< By node. A view's readers count as its operand's.
  std::vector<bool> is_dropped_;
  std::unordered_map<std::int32_t, std::int32_t> repeats_;
  std::int32_t peak_ = 0;
};

}  // namespace

Graph rematerialize(Graph graph) { return Rematerializer(std::move(graph)).run(); }

}  // namespace ascus
