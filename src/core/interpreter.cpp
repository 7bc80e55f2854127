#include "core/interpreter.h"

#include "core/error.h"

namespace ascus {
namespace {

thread_local Interpreter* stack_top = nullptr;
thread_local std::uint64_t gradients_paused_at = 0;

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

std::optional<Dim> Interpreter::observe(const Tensor& count) {
  return below_ != nullptr && !owns(count) ? below_->observe(count) : std::nullopt;
}

bool Interpreter::is_gradient_paused() const { return serial_ < gradients_paused_at; }

std::uint64_t pause_gradients(std::uint64_t serial) { return std::exchange(gradients_paused_at, serial); }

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

bool is_live(const Tensor& tensor) {
  bool live = tensor.is_concrete();
  for (const Interpreter* level = stack_top; level != nullptr && !live; level = level->below())
    live = level->owns(tensor);
  return live;
}

Dim size_from(const Tensor& count, std::string_view op) {
  if (!count.is_concrete() && stack_top != nullptr) {
    if (const std::optional<Dim> size = stack_top->observe(count)) return *size;
  }
  require_concrete(count, op);
  return *count.data<std::int64_t>();
}

void require_concrete(const Tensor& tensor, std::string_view op) {
  if (tensor.is_concrete()) [[likely]] {
    return;
  }
  if (tensor.symbol().owner == 0) {
    throw RuntimeError("{}: the tensor {} is a placeholder, with a shape but no data", op, tensor.type());
  }
  if (is_live(tensor)) {
    for (const Interpreter* level = stack_top; level != nullptr; level = level->below())
      level->on_value_needed(op);
    throw RuntimeError("{}: the tensor {} has no value yet, because its function is being compiled or mapped",
                       op, tensor.type());
  }
  throw RuntimeError(
      "{}: the tensor {} was made inside a compiled or mapped function and has no value outside it. "
      "Return it from that function, or assign it to a Parameter.",
      op, tensor.type());
}

}  // namespace ascus
