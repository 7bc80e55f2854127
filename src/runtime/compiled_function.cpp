#include "runtime/compiled_function.h"

#include <limits>

#include "core/interpreter.h"
#include "core/observing.h"
#include "core/signature.h"
#include "core/strides.h"
#include "runtime/inspection.h"
#include "runtime/replay.h"

namespace ascus {

CompiledFunction::CompiledFunction(Graph graph, std::vector<VariablePtr> state,
                                   std::vector<std::int32_t> updated)
    : call_(std::make_shared<Call>(std::move(graph))),
      state_(std::move(state)),
      updated_(std::move(updated)) {
  constexpr std::int64_t kMuch = std::numeric_limits<std::int32_t>::max();
  for (const Node& node : call_->graph().nodes) {
    const auto* const composite = node.as<Composite>();
    const bool is_open_ended = composite != nullptr && composite->staging() == Composite::Staging::Deferred;
    element_traffic_ +=
        is_open_ended ? kMuch : std::min<std::int64_t>(element_count(node.types[0].shape), kMuch);
  }
}

std::optional<Tensors> CompiledFunction::call(Inputs arguments, Launcher launcher) {
  Tensors inputs(arguments.begin(), arguments.end());
  for (const VariablePtr& variable : state_) inputs.push_back(variable->read());
  if (inputs.size() != graph().inputs.size()) return std::nullopt;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].type() != graph().type(graph().inputs[i])) return std::nullopt;
  }
  if (Interpreter::top() != nullptr && std::ranges::any_of(inputs, is_followed))
    return call_under_transform(inputs);

  const Interpreter::Suspend suspend;
  for (const Tensor& input : inputs) require_concrete(input, "jit");
  if (is_observed() && is_inspected()) return call_under_transform(inputs);
  prepare_updates(inputs);
  const std::shared_ptr<const Executable> executable = latest_ = executable_for(inputs);
  Tensors results;
  launcher([&] { results = executable->run(inputs); });
  return results;
}

Variable& CompiledFunction::variable_at(std::int32_t input) const {
  return *state_[input - (graph().inputs.size() - state_.size())];
}

Tensors CompiledFunction::call_under_transform(Inputs inputs) const {
  Tensors outputs = ascus::bind(*call_, inputs);
  const std::size_t result_count = outputs.size() - updated_.size();
  for (std::size_t i = 0; i < updated_.size(); ++i) variable_at(updated_[i]).write(outputs[result_count + i]);
  outputs.resize(result_count);
  return outputs;
}

void CompiledFunction::prepare_updates(Tensors& inputs) const {
  if (updated_.empty()) return;
  const auto separate = [&](std::size_t i) { inputs[i] = row_major_copy(inputs[i]); };
  SmallVector<std::uint64_t, 64> versions;
  for (const Tensor& input : inputs) versions.push_back(input.storage()->version());
  for (const std::int32_t i : updated_) {
    if (repeats_elements(inputs[i].shape(), inputs[i].strides())) {
      separate(i);
      variable_at(i).rebind(inputs[i]);
    }
    inputs[i].storage()->prepare_write();
  }
  for (const std::int32_t i : updated_) versions[i] = inputs[i].storage()->version();
  // Any other input whose version moved shares storage with an update, which the plan knows nothing of.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].storage()->version() != versions[i]) separate(i);
  }
}

std::shared_ptr<const Executable> CompiledFunction::executable_for(Inputs inputs) {
  Signature key;
  key.add(backend_epoch());
  for (const Tensor& input : inputs) key.add(input.strides());
  return by_strides_.get(key, [&] {
    if (!optimized_ || optimized_epoch_ != backend_epoch()) optimized_ = optimize(graph());
    optimized_epoch_ = backend_epoch();
    Operands layouts;
    for (const Tensor& input : inputs) layouts.push_back(Operand::of(input));
    Executable executable = lower(*optimized_, layouts, updated_);
    if (executable.device != nullptr) executable.replay = std::make_shared<Replay>();
    return std::make_shared<const Executable>(std::move(executable));
  });
}

}  // namespace ascus
