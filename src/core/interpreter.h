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

/// Throws the error that explains why `tensor` has no elements for `op` to read, if it has none.
void require_concrete(const Tensor& tensor, std::string_view op);

}  // namespace ascus
