#include "runtime/early_updates.h"

#include <numeric>

namespace ascus {
namespace {

constexpr std::int64_t kFewIndices = 64 << 10;

/// Whether a node may run early at little cost in memory, as those that work out a learning rate or check
/// a batch of indices.
bool is_slight(const Node& node) {
  if (!node.primitive || node.as<View>() != nullptr) return true;
  const auto is_small = [](const Type& type) {
    return element_count(type.shape) <= (type.dtype == DType::Int64 ? kFewIndices : 1);
  };
  return node.primitive->as_composite() == nullptr && std::ranges::all_of(node.types, is_small);
}

/// For each node, the last one that reads its memory, itself or through views.
std::vector<std::int32_t> last_readers(const Graph& graph, const std::vector<bool>& is_ignored) {
  std::vector<std::int32_t> last(graph.nodes.size());
  for (auto index = static_cast<std::int32_t>(graph.nodes.size()); index-- > 0;) {
    const Node& node = graph.nodes[index];
    if (is_ignored[index]) continue;
    for (const Value input : node.inputs)
      last[input.node] = std::max(last[input.node], node.as<View>() != nullptr ? last[index] : index);
  }
  return last;
}

Graph reordered(const Graph& graph, const std::vector<std::int32_t>& order) {
  Graph result;
  std::vector<std::int32_t> moved(order.size());
  const auto renumbered = [&](auto values) {
    for (Value& value : values) value.node = moved[value.node];
    return values;
  };
  for (const std::int32_t index : order) {
    Node node = graph.nodes[index];
    node.inputs = renumbered(node.inputs);
    moved[index] = result.append(std::move(node)).node;
  }
  result.inputs = renumbered(graph.inputs);
  result.outputs = renumbered(graph.outputs);
  return result;
}

}  // namespace

Graph update_early(const Graph& graph, std::span<const std::int32_t> updated) {
  const std::span<const Value> new_state = std::span(graph.outputs).last(updated.size());
  const auto count = static_cast<std::int32_t>(graph.nodes.size());

  std::vector<std::size_t> state_results(count);
  for (const Value value : new_state) ++state_results[value.node];
  std::vector<bool> is_update(count);
  for (std::int32_t index = 0; index < count; ++index)
    is_update[index] = state_results[index] == graph.nodes[index].types.size();
  const std::vector<std::int32_t> last_reader = last_readers(graph, is_update);

  std::vector<std::int32_t> earliest(count);
  for (std::size_t i = 0; i < updated.size(); ++i) {
    std::int32_t& place = earliest[new_state[i].node];
    place = std::max(place, last_reader[graph.inputs[updated[i]].node]);
  }

  // A node goes after the one that stood at its place. Those that may fail keep their order, and no state is
  // overwritten before the last of them, whose place the first round finds.
  std::vector<std::int32_t> places(count);
  std::int32_t last_fallible = 0;
  for (int round = 0; round < 2; ++round) {
    const std::int32_t barrier = std::exchange(last_fallible, 0);
    for (std::int32_t index = 0; index < count; ++index) {
      const Node& node = graph.nodes[index];
      const bool may_fail = node.primitive && node.primitive->may_fail();
      std::int32_t place =
          std::max(may_fail ? last_fallible : 0, is_update[index] ? std::max(earliest[index], barrier) : 0);
      for (const Value input : node.inputs) place = std::max(place, places[input.node]);
      const bool is_urgent = node.primitive && node.primitive->is_urgent();
      places[index] = is_update[index] || is_urgent || is_slight(node) ? std::min(place, index) : index;
      if (may_fail) last_fallible = places[index];
    }
  }
  std::vector<std::int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int32_t index) { return std::pair(places[index], index); });
  return reordered(graph, order);
}

}  // namespace ascus
