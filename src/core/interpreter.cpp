#include "core/interpreter.h"

#include "core/error.h"

namespace ascus {
namespace {

thread_local Interpreter* stack_top = nullptr;

Evaluator bottom = [](const Primitive&, Inputs) -> Tensors { internal_error("initialize() was not called"); };

class Lower {
 public:
  explicit Lower(Interpreter& interpreter) : interpreter_(interpreter) { stack_top = interpreter.below(); }
  Lower(const Lower&) = delete;
  Lower& operator=(const Lower&) = delete;
  ~Lower() { stack_top = &interpreter_; }

 private:
  Interpreter& interpreter_;
};

}  // namespace

Interpreter::Scope::Scope(Interpreter& interpreter) : previous_(std::exchange(stack_top, &interpreter)) {
  interpreter.below_ = previous_;
}
Interpreter::Scope::~Scope() { stack_top = previous_; }

Interpreter::Suspend::Suspend() : previous_(std::exchange(stack_top, nullptr)) {}
Interpreter::Suspend::~Suspend() { stack_top = previous_; }

Interpreter* Interpreter::top() { return stack_top; }

void set_evaluator(Evaluator evaluator) { bottom = evaluator; }

Tensors bind(const Primitive& primitive, Inputs inputs) {
  Interpreter* const interpreter = stack_top;
  if (interpreter == nullptr) return bottom(primitive, inputs);
  const Lower lower(*interpreter);
  return interpreter->process(primitive, inputs);
}

bool is_followed(const Tensor& tensor) {
  for (const Interpreter* interpreter = stack_top; interpreter != nullptr;
       interpreter = interpreter->below()) {
    if (interpreter->follows(tensor)) return true;
  }
  return false;
}

void require_concrete(const Tensor& tensor, std::string_view op) {
  if (tensor.is_concrete()) [[likely]] {
    return;
  }
  if (tensor.symbol().owner == 0) {
    throw RuntimeError("{}: the tensor {} is a placeholder, with a shape but no data", op, tensor.type());
  }
  for (const Interpreter* interpreter = stack_top; interpreter != nullptr;
       interpreter = interpreter->below()) {
    if (interpreter->owns(tensor)) {
      throw RuntimeError(
          "{}: the tensor {} has no value yet, because its function is being compiled or mapped", op,
          tensor.type());
    }
  }
  throw RuntimeError(
      "{}: the tensor {} was made inside a compiled or mapped function and has no value outside it. "
      "Return it from that function, or assign it to a Parameter.",
      op, tensor.type());
}

}  // namespace ascus
