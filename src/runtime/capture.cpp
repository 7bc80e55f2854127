#include "runtime/capture.h"

namespace ascus {

Capture::Capture(Locator locator) : locator_(locator) {}

Capture::~Capture() {
  for (Hidden& hidden : hidden_) hidden.variable->rebind(std::move(hidden.original));
}

std::shared_ptr<CompiledFunction> Capture::compile(Inputs results) {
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
  return std::make_shared<CompiledFunction>(finish(outputs), std::move(state), std::move(updated));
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
  Tensor input = add_input(variable.type());
  hidden_.push_back({variable.shared_from_this(), variable.peek(), value_of(input)});
  variable.rebind(std::move(input));
}

}  // namespace ascus
