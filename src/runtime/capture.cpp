#include "runtime/capture.h"

#include <algorithm>

#include "graph/whole_graph.h"
#include "ops/host_call.h"

namespace ascus {

Capture::Capture(Listener listener) : listener_(std::move(listener)) {}

Capture::~Capture() {
  for (Hidden& hidden : hidden_) hidden.variable->rebind(std::move(hidden.original));
}

Tensor Capture::add_argument(const Tensor& example, const Axes& dynamic_axes) {
  Type type = example.type();
  for (const std::int64_t axis : normalize_axes(dynamic_axes, type.rank(), "jit")) {
    type.shape[axis] = symbols_.dimensions.symbol(type.shape[axis]);
    symbols_.argument_axes.emplace_back(examples_.size(), axis);
  }
  examples_.push_back(example);
  return add_input(std::move(type));
}

std::shared_ptr<CapturedFunction> Capture::compile(Inputs results) {
  if (is_stale_) return nullptr;
  Tensors outputs(results.begin(), results.end());
  std::vector<VariablePtr> state;
  std::vector<std::int32_t> updated;
  auto input = static_cast<std::int32_t>(graph().inputs.size() - hidden_.size());
  for (const Hidden& hidden : hidden_) {
    if (const Tensor& last = hidden.variable->peek(); value_of(last) != hidden.input) {
      outputs.push_back(last);
      updated.push_back(input);
    }
    state.push_back(hidden.variable);
    ++input;
  }
  outputs.append(observed_);
  symbols_.observed_count = observed_.size();
  return std::make_shared<CapturedFunction>(finish(outputs), std::move(state), std::move(updated), symbols_);
}

void Capture::on_value_needed(std::string_view op) const {
  if (listener_.on_value_needed) listener_.on_value_needed(op);
}

std::optional<Dim> Capture::observe(const Tensor& count) {
  if (!owns(count) || !std::ranges::all_of(examples_, &Tensor::is_concrete)) return std::nullopt;
  // The graph so far is pure, so running it on the example tells the size and changes nothing.
  Graph prefix = graph();
  prefix.outputs = {value_of(count)};
  const Suspend suspend;
  const Repeating repeating;
  const Tensor example =
      replay(resize(eliminate_dead_code(std::move(prefix)), symbols_.dimensions.example()), examples_)[0];
  observed_.push_back(count);
  return symbols_.dimensions.symbol(*example.data<std::int64_t>());
}

void Capture::before_read(Variable& variable) {
  const bool is_older = variable.serial() < serial();
  if (!is_older && !(variable.is_state() && variable.peek().is_concrete())) return;
  // As a constant, a value that an outer transform follows would lose its gradient or its batch.
  if (variable.is_state() || is_followed_outside(variable.peek())) {
    make_hidden_input(variable);
  } else {
    constant_serials_.insert(variable.serial());
  }
}

void Capture::before_write(Variable& variable) {
  if (listener_.on_write) listener_.on_write(variable);
  if (variable.serial() < serial()) {
    is_stale_ = is_stale_ || constant_serials_.contains(variable.serial());
    variable.mark_as_state();
  }
  before_read(variable);
}

bool Capture::is_followed_outside(const Tensor& tensor) const {
  for (const Interpreter* outer = outside_; outer != nullptr; outer = outer->below()) {
    if (outer->follows(tensor)) return true;
  }
  return false;
}

void Capture::make_hidden_input(Variable& variable) {
  if (!hidden_serials_.insert(variable.serial()).second) return;
  examples_.push_back(variable.peek());
  Tensor input = add_input(variable.type());
  hidden_.push_back({variable.shared_from_this(), variable.peek(), value_of(input)});
  variable.rebind(std::move(input));
}

}  // namespace ascus
