#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "graph/tracer.h"
#include "ops/variable.h"
#include "runtime/captured_function.h"

namespace ascus {

/// Traces a user's function. The state that it touches becomes hidden inputs and outputs: such a
/// variable holds a traced value meanwhile, and has its own back when the capture ends, however it ends.
class Capture final : public Tracer, public Variable::Observer {
 public:
  /// Either may throw, to abandon the capture.
  struct Listener {
    std::function<void(std::string_view op)> on_value_needed;
    std::function<void(const Variable&)> on_write;
  };

  /// Hides the interpreters that are active, and records until finished or destroyed.
  /// Arguments must be added before any variable is read.
  explicit Capture(Listener listener = {});
  ~Capture() override;

  /// An input like `example`, but of any size along `dynamic_axes`.
  Tensor add_argument(const Tensor& example, const Axes& dynamic_axes = {});

  /// Null if the function wrote to a variable that it had read as a constant. That variable is now
  /// state, and the function must be captured again.
  std::shared_ptr<CapturedFunction> compile(Inputs results);

  /// Whether the variable is an input, and so will have a value of its own again.
  bool is_hidden_input(const Variable& variable) const { return hidden_serials_.contains(variable.serial()); }

  void on_value_needed(std::string_view op) const override;
  std::optional<Dim> observe(const Tensor& count) override;
  void before_read(Variable& variable) override;
  void before_write(Variable& variable) override;

 private:
  struct Hidden {
    VariablePtr variable;
    Tensor original;
    Value input;
  };

  bool is_followed_outside(const Tensor& tensor) const;
  void make_hidden_input(Variable& variable);

  Listener listener_;
  CapturedFunction::Symbols symbols_;
  Dimensions::Scope dimensions_scope_{symbols_.dimensions};
  Tensors examples_;  ///< One for each input.
  Tensors observed_;
  const Interpreter* outside_ = Interpreter::top();
  Suspend suspend_;
  Scope scope_{*this};
  std::vector<Hidden> hidden_;
  std::unordered_set<std::uint64_t> hidden_serials_;
  std::unordered_set<std::uint64_t> constant_serials_;
  bool is_stale_ = false;
};

}  // namespace ascus
