#pragma once

#include <utility>
#include <vector>

#include "core/function_ref.h"
#include "core/interpreter.h"
#include "ops/variable.h"

namespace ascus {

/// vmap. Its tensors each stand for one item of a batch, and primitives applied to them run once
/// for the whole batch, by their batching rules.
class Mapper final : public Interpreter, public Variable::Observer {
 public:
  explicit Mapper(Dim size) : size_(size) {}

  /// One item of `batch`, whose first axis is the mapped one.
  Tensor item_of(const Tensor& batch) const;
  /// The batch that `item` stands for; a tensor that was never mapped is repeated.
  Tensor batch_of(const Tensor& item) const;

  /// Runs `function` with this on the stack. However that ends, no variable from outside is left holding an
  /// item. Throws ValueError if one was assigned to.
  void run(FunctionRef<void()> function);

  Tensors process(const Primitive& primitive, Inputs inputs) override;
  bool follows(const Tensor& tensor) const override { return owns(tensor); }
  void on_value_needed(std::string_view /*op*/) const override { was_value_needed_ = true; }
  /// Whether the function asked for the elements of an item, as an `if` on one does.
  bool was_value_needed() const { return was_value_needed_; }
  void before_read(Variable& /*variable*/) override {}
  void before_write(Variable& variable) override;

 private:
  /// Puts back the old value of each variable from outside that was left holding an item.
  /// Returns whether there were any.
  bool undo_mapped_writes();

  Dim size_;
  mutable bool was_value_needed_ = false;
  std::vector<std::pair<VariablePtr, Tensor>> written_;
};

/// vmap over the first axis of every operand. Absent results stay absent.
Tensors map_over_first_axis(Inputs batches, FunctionRef<Tensors(Inputs)> function);

}  // namespace ascus
