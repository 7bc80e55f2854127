#include "graph/call.h"

#include <mutex>
#include <unordered_set>

#include "core/fork.h"
#include "graph/tracer.h"
#include "graph/whole_graph.h"
#include "transforms/tape.h"

namespace ascus {
namespace {

std::mutex& caches_mutex = fork_safe_mutex(LockRank::Outer);

/// The entry of a cache of split graphs. Making one takes other locks, and so is done without this one.
template <class Entry>
Entry cached(std::map<std::vector<bool>, Entry>& cache, const Mask& mask, const auto& make) {
  const std::vector<bool> key(mask.begin(), mask.end());
  {
    const std::lock_guard lock(caches_mutex);
    if (const auto found = cache.find(key); found != cache.end()) return found->second;
  }
  const Entry made = make();
  const std::lock_guard lock(caches_mutex);
  return cache.try_emplace(key, made).first->second;
}

/// A forward and a backward pass in one graph, with dead code kept. Its inputs are the primal inputs,
/// then the present cotangents. The forward nodes come first, numbered alike whatever is present.
struct Joint {
  Graph graph;
  std::vector<Value> results;
  std::int32_t forward_size = 0;
};

Joint trace_both_passes(const Graph& primal, const Mask& wanted, const Mask& present) {
  Joint joint;
  Tracer tracer;
  const Interpreter::Suspend suspend;
  const Interpreter::Scope scope(tracer);
  Tensors inputs;
  for (const Value input : primal.inputs) inputs.push_back(tracer.add_input(primal.type(input)));
  const auto cotangents_for = [&](Inputs results) {
    for (const Tensor& result : results) joint.results.push_back(tracer.value_of(result));
    joint.forward_size = static_cast<std::int32_t>(tracer.graph().nodes.size());
    Tensors cotangents;
    for (std::size_t i = 0; i < results.size(); ++i) {
      cotangents.push_back(present[i] ? tracer.add_input(results[i].type()) : Tensor());
    }
    return cotangents;
  };
  std::vector<Value> gradients;
  for (const Tensor& gradient :
       pull_back([&](Inputs x) { return replay(primal, x); }, inputs, wanted, cotangents_for)) {
    gradients.push_back(tracer.value_of(gradient));
  }
  joint.graph = tracer.graph();
  joint.graph.outputs = std::move(gradients);
  return joint;
}

/// The results of the forward pass, then the values of it that the backward pass reads.
/// Views cost nothing to take again, so what they look into is saved instead.
std::vector<Value> results_and_residuals(const Joint& joint) {
  std::vector<Value> saved = joint.results;
  std::unordered_set<std::int64_t> seen;
  for (const Value value : saved) seen.insert(value.key());
  for (std::size_t index = joint.forward_size; index < joint.graph.nodes.size(); ++index) {
    for (Value value : joint.graph.nodes[index].inputs) {
      while (joint.graph.producer(value).as<View>() != nullptr) value = joint.graph.producer(value).inputs[0];
      const bool is_computed = value.node < joint.forward_size && joint.graph.producer(value).primitive;
      if (is_computed && seen.insert(value.key()).second) saved.push_back(value);
    }
  }
  return saved;
}

Graph forward_graph(Joint joint, std::size_t input_count, std::vector<Value> saved) {
  joint.graph.nodes.resize(joint.forward_size);
  joint.graph.inputs.resize(input_count);
  joint.graph.outputs = std::move(saved);
  return eliminate_dead_code(std::move(joint.graph));
}

/// Takes the saved values as inputs, after the primal ones. Whatever else it needs, it computes again.
Graph backward_graph(const Joint& joint, std::size_t input_count, const std::vector<Value>& saved) {
  Graph graph;
  const auto shift = static_cast<std::int32_t>(saved.size());
  std::unordered_map<std::int64_t, Value> given;
  std::vector<Value> residuals;
  for (const Value value : saved) {
    residuals.push_back(graph.append({.types = {joint.graph.type(value)}}));
    if (joint.graph.producer(value).primitive) given.emplace(value.key(), residuals.back());
  }
  const auto renumbered = [&](auto values) {
    for (Value& value : values) {
      const auto found = given.find(value.key());
      value = found != given.end() ? found->second : Value{value.node + shift, value.index};
    }
    return values;
  };
  for (Node node : joint.graph.nodes) {
    node.inputs = renumbered(node.inputs);
    graph.append(std::move(node));
  }
  graph.inputs = renumbered(joint.graph.inputs);
  graph.inputs.insert(graph.inputs.begin() + static_cast<std::ptrdiff_t>(input_count), residuals.begin(),
                      residuals.end());
  graph.outputs = renumbered(joint.graph.outputs);
  return eliminate_dead_code(std::move(graph));
}

/// The backward passes of one split, made when a set of cotangents first arrives.
struct BackwardPasses {
  Graph primal;
  Mask wanted;
  std::vector<Value> saved;
  std::map<std::vector<bool>, PrimitivePtr> made;

  PrimitivePtr for_cotangents(const Mask& present) {
    return cached(made, present, [&] {
      return std::make_shared<Call>(
          backward_graph(trace_both_passes(primal, wanted, present), wanted.size(), saved));
    });
  }
};

}  // namespace

bool Call::has_opaque_derivative() const { return ascus::has_opaque_derivative(graph_); }

Types Call::infer(Inputs /*inputs*/) const {
  Types types;
  for (const Value output : graph_.outputs) types.push_back(graph_.type(output));
  return types;
}

Tensors Call::decompose(Inputs inputs) const { return replay(graph_, inputs); }

std::optional<Composite::Passes> Call::split(Inputs /*inputs*/, const Mask& wanted) const {
  return cached(passes_, wanted, [&]() -> std::optional<Passes> {
    if (has_opaque_derivative()) return std::nullopt;
    Joint joint = trace_both_passes(graph_, wanted, Mask(graph_.outputs.size(), true));
    const auto backward =
        std::make_shared<BackwardPasses>(BackwardPasses{graph_, wanted, results_and_residuals(joint)});
    return Passes{std::make_shared<Call>(forward_graph(std::move(joint), wanted.size(), backward->saved)),
                  graph_.outputs.size(),
                  [backward](const Mask& present) { return backward->for_cotangents(present); }};
  });
}

}  // namespace ascus
