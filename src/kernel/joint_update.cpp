#include "kernel/joint_update.h"

#include "core/strides.h"
#include "graph/whole_graph.h"
#include "ops/creation.h"
#include "ops/gather_family.h"
#include "ops/optimizer.h"

namespace ascus {
namespace {

using Step = JointUpdate::Step;

constexpr std::int64_t kWaitingBytes = 256 << 10;
/// Placing a launch's buffers takes time in the square of their number.
constexpr std::size_t kMostSteps = 512;

bool is_all_zeros(const Tensor& x) {
  return x && x.dtype() == DType::Float32 && x.size() > 0 &&
         std::ranges::all_of(all_axes(x.shape().size()),
                             [&](std::int64_t axis) { return x.strides()[axis] == 0 || x.dim(axis) == 1; }) &&
         *x.data<float>() == 0;
}

/// Whether the node adds a few rows to zeros. Many rows would cost more to sort than the zeros do to write.
bool is_row_sparse(const Graph& graph, const Node& node) {
  const auto* const scatter = node.as<Scatter>();
  return scatter != nullptr && scatter->mode == ScatterMode::Add && scatter->is_checked &&
         scatter->indexing.axis == 0 && is_all_zeros(graph.producer(node.inputs[0]).constant) &&
         2 * element_count(graph.type(node.inputs[1]).shape) <= node.types[0].shape[0];
}

std::optional<Step> step_of(const Node& node) {
  if (const auto* const sparse = node.as<JointUpdate>()) return sparse->steps[0];
  if (node.as<MomentumUpdate>() == nullptr && node.as<AdamUpdate>() == nullptr) return std::nullopt;
  return Step(*node.as<Composite>(), node.types.size());
}

class Joiner {
 public:
  explicit Joiner(const Graph& graph) : graph_(graph), moved_(graph), is_waiting_(graph.nodes.size()) {}

  Graph run() && {
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) {
      const Node& node = graph_.nodes[index];
      std::optional<Step> step = step_of(node);
      const bool allocates = !step && node.primitive && node.as<View>() == nullptr;
      if ((allocates && waiting_bytes_ >= kWaitingBytes) || steps_.size() >= kMostSteps ||
          std::ranges::any_of(node.inputs, [&](Value input) -> bool { return is_waiting_[input.node]; })) {
        launch_waiting();
      }
      if (step) {
        wait(index, *std::move(step));
      } else {
        append(node, {&index, 1});
      }
    }
    launch_waiting();
    for (const Value input : graph_.inputs) result_.inputs.push_back(moved_[input]);
    for (const Value output : graph_.outputs) result_.outputs.push_back(moved_[output]);
    return std::move(result_);
  }

 private:
  void wait(std::int32_t index, Step step) {
    const Value gradient = graph_.nodes[index].inputs[step.result_count];
    if (graph_.producer(gradient).primitive) waiting_bytes_ += byte_count(graph_.type(gradient));
    steps_.push_back(std::move(step));
    waiting_.push_back(index);
    is_waiting_[index] = true;
  }

  void launch_waiting() {
    if (waiting_.empty()) return;
    Node joint{.primitive = std::make_shared<JointUpdate>(std::exchange(steps_, {})),
               .source = graph_.nodes[waiting_[0]].source};
    for (const std::int32_t index : waiting_) {
      joint.inputs.append(graph_.nodes[index].inputs);
      joint.types.append(graph_.nodes[index].types);
      is_waiting_[index] = false;
    }
    append(std::move(joint), waiting_);
    waiting_.clear();
    waiting_bytes_ = 0;
  }

  /// Appends a node whose results are those of the old nodes `replaced`, in turn.
  void append(Node node, std::span<const std::int32_t> replaced) {
    for (Value& input : node.inputs) input = moved_[input];
    Value next = result_.append(std::move(node));
    for (const std::int32_t index : replaced) {
      for (std::int32_t i = 0; i < std::ssize(graph_.nodes[index].types); ++i, ++next.index)
        moved_[{index, i}] = next;
    }
  }

  const Graph& graph_;
  Graph result_;
  ValueMap<Value> moved_;
  std::vector<bool> is_waiting_;
  std::vector<std::int32_t> waiting_;
  std::vector<Step> steps_;
  std::int64_t waiting_bytes_ = 0;
};

}  // namespace

Attributes JointUpdate::attributes() const {
  Attributes all;
  for (const Step& step : steps) {
    all.push_back({"rule", std::string(step.rule->name())});
    all.append(step.rule->attributes());
    all.push_back({"is_row_sparse", step.is_row_sparse});
  }
  return all;
}

Types JointUpdate::infer(Inputs inputs) const {
  Types types;
  for (const Step& step : steps) {
    for (const Tensor& state : inputs.first(step.result_count)) types.push_back(state.type());
    inputs = inputs.subspan(step.input_count());
  }
  return types;
}

Tensors JointUpdate::decompose(Inputs inputs) const {
  Tensors results;
  for (const Step& step : steps) {
    Tensors operands(inputs.begin(), inputs.begin() + Step::kOperands);
    Tensor& gradient = operands[step.result_count];
    if (step.is_row_sparse)
      gradient = scatter(zeros_like(inputs[0]), inputs[Step::kOperands], gradient, ScatterMode::Add, 0, 0);
    results.append(step.rule->decompose(operands));
    inputs = inputs.subspan(step.input_count());
  }
  return results;
}

Graph keep_gradients_sparse(Graph graph) {
  bool has_changed = false;
  for (Node& node : graph.nodes) {
    std::optional<Step> step = step_of(node);
    if (!step) continue;
    Value& gradient = node.inputs[step->result_count];
    const Node& scatter = graph.producer(gradient);
    if (!is_row_sparse(graph, scatter)) continue;
    gradient = scatter.inputs[2];
    node.inputs.push_back(scatter.inputs[1]);
    step->is_row_sparse = has_changed = true;
    node.primitive = std::make_shared<JointUpdate>(std::vector{*step});
  }
  return has_changed ? eliminate_dead_code(std::move(graph)) : std::move(graph);
}

Graph join_updates(const Graph& graph) { return Joiner(graph).run(); }

}  // namespace ascus
