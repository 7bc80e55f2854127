#include "graph/recompute.h"

#include <unordered_map>

#include "graph/whole_graph.h"
#include "ops/dividing.h"
#include "ops/host_call.h"
#include "ops/view_family.h"
#include "transforms/custom_gradient.h"
#include "transforms/tape.h"

namespace ascus {
namespace {

/// A view that no pass sees through, so that CSE does not undo the recomputation.
class Barrier final : public View {
 public:
  std::string_view name() const override { return "barrier"; }
  Attributes attributes() const override { return {{"serial", serial_}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  std::optional<Placement> place(const Shape& /*from*/, const Strides& strides,
                                 std::size_t /*index*/) const override {
    return Placement{strides};
  }
  Tensors vjp(const Backward& backward) const override { return {backward.cotangent()}; }
  Tensors batch(const Batch& batch) const override { return ascus::bind(*this, batch.inputs); }
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results);
  }

 private:
  std::int64_t serial_ = static_cast<std::int64_t>(next_serial());
};

class Replay final : public GradientRule {
 public:
  explicit Replay(Graph graph) : graph_(std::move(graph)) {}
  bool is_opaque() const override { return has_opaque_derivative(graph_); }
  std::shared_ptr<const GradientRule> resized(const Sizes& sizes) const override {
    return std::make_shared<Replay>(resize(graph_, sizes));
  }

  Tensors operator()(const Backward& backward) const override {
    const auto barrier = std::make_shared<Barrier>();
    Tensors operands;
    for (const Tensor& input : backward.inputs) operands.push_back(ascus::bind(*barrier, {&input, 1})[0]);
    const auto again = [&](Inputs inputs) {
      const Repeating repeating;
      const Crediting credit({.direction = Direction::Again});
      return replay(graph_, inputs);
    };
    const auto cotangents = [&](Inputs /*results*/) {
      return Tensors(backward.cotangents.begin(), backward.cotangents.end());
    };
    return spread(pull_back(again, operands, backward.wanted, cotangents), backward.wanted);
  }

 private:
  Graph graph_;
};

/// Passes every primitive down, out of the sight of tapes, and notes it in a graph.
class Recorder final : public Interpreter {
 public:
  Tensors process(const Primitive& primitive, Inputs inputs) override {
    Node node{.primitive = primitive.shared_from_this(), .source = current_source()};
    Tensors operands;
    for (const Tensor& input : inputs) {
      Value value = value_of(input);
      const bool is_captured = graph_.producer(value).is_input();
      operands.push_back(is_captured ? stop_gradient(input) : input);
      if (is_gradient_paused())
        value = graph_.append(
            {.primitive = std::make_shared<Identity>(false), .inputs = {value}, .types = {input.type()}});
      node.inputs.push_back(value);
    }
    Tensors outputs = ascus::bind(primitive, operands);
    for (const Tensor& output : outputs) node.types.push_back(output.type());
    Value result = graph_.append(std::move(node));
    for (const Tensor& output : outputs) values_[output.id()] = {result.node, result.index++};
    return outputs;
  }

  /// What was read must stay as it was, so nothing is written in place.
  bool follows(const Tensor& /*tensor*/) const override { return true; }

  Tensors finish(Inputs results) {
    for (const Tensor& result : results) graph_.outputs.push_back(value_of(result));
    return with_gradient(captured_, results,
                         std::make_shared<Replay>(eliminate_dead_code(std::move(graph_))));
  }

 private:
  Value value_of(const Tensor& tensor) {
    const auto [entry, is_new] = values_.try_emplace(tensor.id());
    if (is_new) {
      entry->second = graph_.inputs.emplace_back(graph_.append({.types = {tensor.type()}}));
      captured_.push_back(tensor);
    }
    return entry->second;
  }

  Graph graph_;
  Tensors captured_;
  std::unordered_map<std::uint64_t, Value> values_;
};

}  // namespace

Tensors recompute(FunctionRef<Tensors()> body) {
  if (Interpreter::top() == nullptr) return body();
  Recorder recorder;
  Tensors results;
  {
    const Interpreter::Scope scope(recorder);
    results = body();
  }
  return recorder.finish(results);
}

}  // namespace ascus
