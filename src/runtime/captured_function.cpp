#include "runtime/captured_function.h"

#include <algorithm>
#include <unordered_map>

#include "core/interpreter.h"
#include "core/signature.h"
#include "graph/whole_graph.h"

namespace ascus {
namespace {

/// The nodes [first, last) as a graph. The values in `given` are inputs, placed before the last
/// `state_count`.
Graph segment_of(const Graph& whole, std::int32_t first, std::int32_t last, std::size_t state_count,
                 const std::vector<Value>& given, const std::vector<Value>& outputs) {
  Graph segment;
  ValueMap<Value> moved(whole);
  const auto add_input = [&](Value value) {
    moved[value] = segment.inputs.emplace_back(segment.append({.types = {whole.type(value)}}));
  };
  const std::span<const Value> inputs = whole.inputs;
  std::ranges::for_each(inputs.first(inputs.size() - state_count), add_input);
  std::ranges::for_each(given, add_input);
  std::ranges::for_each(inputs.last(state_count), add_input);
  for (std::int32_t index = 0; index < std::ssize(whole.nodes); ++index) {
    Node node = whole.nodes[index];
    if (!node.constant && (node.is_input() || index < first || index >= last)) continue;
    for (Value& input : node.inputs) input = moved[input];
    const std::int32_t position = segment.append(std::move(node)).node;
    for (std::int32_t i = 0; i < std::ssize(whole.nodes[index].types); ++i) moved[{index, i}] = {position, i};
  }
  for (const Value output : outputs) segment.outputs.push_back(moved[output]);
  return eliminate_dead_code(std::move(segment));
}

/// The values computed before node `cut` that are read from there on, or are outputs.
std::vector<Value> live_at(const Graph& graph, std::int32_t cut) {
  std::vector<Value> live;
  ValueMap<bool> seen(graph);
  const auto note = [&](Value value) {
    if (value.node < cut && graph.producer(value).primitive && !std::exchange(seen[value], true))
      live.push_back(value);
  };
  for (const Node& node : std::span(graph.nodes).subspan(cut)) std::ranges::for_each(node.inputs, note);
  std::ranges::for_each(graph.outputs, note);
  return live;
}

std::vector<Graph> cut_into_segments(Graph graph, std::size_t state_count, std::size_t observed_count) {
  std::vector<Graph> segments;
  std::vector<Value> given;
  std::int32_t first = 0;
  for (std::size_t left = observed_count; left > 0; --left) {
    const auto position = graph.outputs.end() - static_cast<std::ptrdiff_t>(left);
    const Value observed = *position;
    graph.outputs.erase(position);
    const std::int32_t cut = std::max(first, observed.node + 1);
    std::vector<Value> passed = live_at(graph, cut);
    passed.push_back(observed);
    segments.push_back(segment_of(graph, first, cut, state_count, given, passed));
    given.assign(passed.begin(), passed.end() - 1);
    first = cut;
  }
  const auto end = static_cast<std::int32_t>(graph.nodes.size());
  segments.push_back(observed_count == 0 ? std::move(graph)
                                         : segment_of(graph, first, end, state_count, given, graph.outputs));
  return segments;
}

Signature key_of(const std::vector<std::int64_t>& symbols) {
  Signature key;
  for (const std::int64_t value : symbols) key.add(value);
  return key;
}

bool fits(const Graph& graph, Inputs inputs) {
  return std::ranges::equal(graph.inputs, inputs, [&](Value input, const Tensor& given) {
    return graph.type(input) == given.type();
  });
}

}  // namespace

CapturedFunction::CapturedFunction(Graph graph, std::vector<VariablePtr> state,
                                   std::vector<std::int32_t> updated, Symbols symbols)
    : state_(std::move(state)), updated_(std::move(updated)), symbols_(std::move(symbols)) {
  const std::int64_t input_count = std::ssize(graph.inputs);
  if (symbols_.observed_count > 0) uncut_ = graph;
  segments_ = cut_into_segments(std::move(graph), state_.size(), symbols_.observed_count);
  for (std::int32_t& input : updated_)
    input += static_cast<std::int32_t>(std::ssize(segments_.back().inputs) - input_count);
}

std::vector<std::size_t> CapturedFunction::written() const {
  std::vector<std::size_t> positions;
  positions.reserve(updated_.size());
  for (const std::int32_t input : updated_)
    positions.push_back(input - (segments_.back().inputs.size() - state_.size()));
  return positions;
}

std::optional<Tensors> CapturedFunction::call(Inputs arguments, CompiledFunction::Launcher launcher) {
  if (latest_ && symbols_.dimensions.symbol_count() == 0) return latest_->call(arguments, launcher);
  std::vector<std::int64_t> symbols;
  symbols.reserve(symbols_.dimensions.symbol_count());
  for (const auto& [argument, axis] : symbols_.argument_axes) {
    if (argument >= arguments.size() || axis >= arguments[argument].shape().size()) return std::nullopt;
    symbols.push_back(arguments[argument].shape()[axis]);
  }
  Tensors inputs(arguments.begin(), arguments.end());
  for (std::size_t segment = 0; segment + 1 < segments_.size(); ++segment) {
    const std::shared_ptr<const Call> early = early_segment(segment, symbols);
    for (const VariablePtr& variable : state_) inputs.push_back(variable->read());
    if (!early || !fits(early->graph(), inputs)) return std::nullopt;
    const Tensors passed = ascus::bind(*early, inputs);
    if (!passed.back().is_concrete()) return std::nullopt;
    symbols.push_back(*passed.back().data<std::int64_t>());
    inputs.resize(arguments.size());
    inputs.append(passed.begin(), passed.end() - 1);
  }
  const std::shared_ptr<CompiledFunction> last = last_segment(symbols);
  if (!last) return std::nullopt;
  latest_ = last;
  return last->call(inputs, launcher);
}

std::shared_ptr<const Call> CapturedFunction::early_segment(std::size_t segment,
                                                            const std::vector<std::int64_t>& symbols) {
  return early_.get(key_of(symbols), [&]() -> std::shared_ptr<const Call> {
    const std::optional<Sizes> sizes = symbols_.dimensions.solve(symbols);
    return sizes ? std::make_shared<Call>(resize(segments_[segment], *sizes)) : nullptr;
  });
}

std::shared_ptr<CompiledFunction> CapturedFunction::last_segment(const std::vector<std::int64_t>& symbols) {
  return last_.get(key_of(symbols), [&]() -> std::shared_ptr<CompiledFunction> {
    const std::optional<Sizes> sizes = symbols_.dimensions.solve(symbols);
    if (!sizes) return nullptr;
    return std::make_shared<CompiledFunction>(
        symbols.empty() ? segments_.back() : resize(segments_.back(), *sizes), state_, updated_);
  });
}

}  // namespace ascus
