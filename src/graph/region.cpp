#include "graph/region.h"

#include <algorithm>

namespace ascus {

void Region::run(FunctionRef<void()> body) {
  const Scope scope(*this);
  swap_values();
  try {
    body();
  } catch (...) {
    swap_values();
    throw;
  }
  swap_values();
}

std::vector<VariablePtr> Region::written() const {
  std::vector<VariablePtr> variables;
  variables.reserve(writes_.size());
  for (const Write& write : writes_) variables.push_back(write.variable);
  return variables;
}

Closure Region::close(Inputs outputs) {
  for (const Tensor& output : outputs) value_of(output);
  std::vector<Value> captures;
  captures.reserve(captured_.size());
  for (const Tensor& tensor : captured_) captures.push_back(captured_as_.at(tensor.id()));
  // Both lists are in the order of their nodes.
  std::erase_if(inputs(), [&](Value input) {
    return std::ranges::binary_search(captures, input.key(), {}, &Value::key);
  });
  inputs().insert(inputs().end(), captures.begin(), captures.end());
  return {finish(outputs), std::move(captured_)};
}

Value Region::value_of(const Tensor& tensor) {
  if (const auto known = captured_as_.find(tensor.id()); known != captured_as_.end()) return known->second;
  if (owns(tensor) || (tensor.is_concrete() && !is_differentiated_outside(tensor)))
    return Tracer::value_of(tensor);
  captured_.push_back(tensor);
  return captured_as_[tensor.id()] = Tracer::value_of(add_input(tensor.type()));
}

void Region::before_write(Variable& variable) {
  const bool is_outside = variable.serial() < serial() || variable.is_state();
  if (is_outside && written_serials_.insert(variable.serial()).second) {
    writes_.push_back({variable.shared_from_this(), variable.peek()});
  }
}

void Region::swap_values() {
  for (Write& write : writes_) write.variable->rebind(std::exchange(write.other, write.variable->peek()));
}

bool Region::is_differentiated_outside(const Tensor& tensor) const {
  for (const Interpreter* outer = below(); outer != nullptr; outer = outer->below()) {
    if (dynamic_cast<const Tracer*>(outer) == nullptr && outer->follows(tensor)) return true;
  }
  return false;
}

}  // namespace ascus
