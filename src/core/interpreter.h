#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "core/primitive.h"

namespace ascus {

/// A meaning for primitives: evaluating, differentiating, batching or tracing.
/// Each thread has a stack of them, with evaluation at the bottom.
class Interpreter {
 public:
  /// Puts an interpreter on top of the stack.
  class Scope {
   public:
    explicit Scope(Interpreter& interpreter);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Interpreter* previous_;
  };

  /// Hides the whole stack, so that ops evaluate at once and nothing is recorded.
  class Suspend {
   public:
    Suspend();
    Suspend(const Suspend&) = delete;
    Suspend& operator=(const Suspend&) = delete;
    ~Suspend();

   private:
    Interpreter* previous_;
  };

  Interpreter() = default;
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  virtual ~Interpreter() = default;

  /// Applies a primitive. Meanwhile `bind` goes to the interpreter below this one.
  /// Every result must have an id of its own.
  virtual Tensors process(const Primitive& primitive, Inputs inputs) = 0;

  /// Whether this interpreter must see what happens to `tensor`, which rules out writing in place.
  virtual bool follows(const Tensor& tensor) const = 0;

  /// Hears that `op` needs the elements of an abstract tensor, before that becomes an error. It may throw.
  virtual void on_value_needed(std::string_view /*op*/) const {}
  /// An abstract Int64 scalar as a symbolic size, if this interpreter can make it one.
  virtual std::optional<Dim> observe(const Tensor& count);

  /// Whether gradients have been paused since this interpreter began.
  bool is_gradient_paused() const;

  std::uint64_t serial() const { return serial_; }
  bool owns(const Tensor& tensor) const { return tensor.symbol().owner == serial_; }

  /// The top of this thread's stack, and the next one down; null where only evaluation is left.
  static Interpreter* top();
  Interpreter* below() const { return below_; }

 private:
  std::uint64_t serial_ = next_serial();
  Interpreter* below_ = nullptr;
};

using Evaluator = Tensors (*)(const Primitive&, Inputs);
/// Sets the bottom of every thread's stack.
void set_evaluator(Evaluator evaluator);

/// The one way in which anything is computed.
Tensors bind(const Primitive& primitive, Inputs inputs);

/// `bind` for a primitive with one result, made on the spot from `settings`.
template <class P, class... Settings>
Tensor apply(std::initializer_list<Tensor> inputs, Settings&&... settings) {
  return std::move(ascus::bind(*std::make_shared<P>(std::forward<Settings>(settings)...), inputs)[0]);
}

/// Whether any interpreter on the stack follows `tensor`.
bool is_followed(const Tensor& tensor);

/// Whether `tensor` is concrete, or stands for something in an interpreter on the stack.
bool is_live(const Tensor& tensor);

/// The value of an Int64 scalar that is not negative, as a size. In a trace it is symbolic.
Dim size_from(const Tensor& count, std::string_view op);

/// Keeps what this thread computes from being differentiated by the interpreters older than `serial`.
/// Returns the serial that held before, which is 0 at first.
std::uint64_t pause_gradients(std::uint64_t serial);

/// Throws the error that explains why `tensor` has no elements for `op` to read, if it has none.
void require_concrete(const Tensor& tensor, std::string_view op);

}  // namespace ascus
