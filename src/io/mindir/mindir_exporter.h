#pragma once

#include "io/models/exporter.h"
#include "ops/window_family.h"

namespace ascus::io::mindir {

/// Operators that stand for calls. Each has the functions as its regions.
inline constexpr std::string_view kCall = "call";
inline constexpr std::string_view kBranch = "branch";
inline constexpr std::string_view kLoop = "loop";

/// A value that is no tensor, such as a tuple or a size, is a node's result like any other, of no real type.
class MindirExporter final : public Exporter {
 private:
  std::unique_ptr<Exporter> make_nested() const override { return std::make_unique<MindirExporter>(); }
  Tensors spell(const Primitive& primitive, Inputs inputs) override;
  Tensors spell_rare(const Primitive& primitive, Inputs inputs) override;
  Tensor instruction(Opcode opcode, Inputs operands, const Type& result) override;
  Tensors branch(const Tensor& condition, std::vector<Graph> regions, Inputs captured,
                 const Types& results) override;
  Tensors loop(const Graph& body, Inputs operands, const Types& results) override;

  Tensor size_of_axis(const Tensor& x, std::int64_t axis) override;
  Tensor size_of_number(std::int64_t number) override { return operand(number); }
  Tensor size_of_scalar(const Tensor& scalar) override { return apply_op("TensorToScalar", {scalar}, {}); }
  Tensor scalar_of_size(const Tensor& size) override;
  Tensor combine_sizes(Dim::Op op, const Tensor& a, const Tensor& b) override;

  Tensor operand(const Item& item);
  Tensor apply_op(std::string op, const Items& inputs, const Type& result, Settings attributes = {});
  Tensor item_of(const Tensor& tuple, std::int64_t index, const Type& result);
  /// The results of a node that gives one, or a tuple of several.
  Tensors emit_for_all(Operator made, Inputs operands, const Types& results);

  /// One of our own primitives: a function with a shortcut, or else an operator that only Ascus knows.
  Tensors own(std::string_view name, const Settings& settings, Inputs inputs, const Types& results,
              Body body);
  Tensors own(std::string_view name, const Settings& settings, Inputs inputs, const Types& results);

  Tensor spell_view(const Primitive& primitive, const Tensor& x, const Type& result);
  Tensor spell_array(const Primitive& primitive, Inputs inputs, const Type& result);
  Tensor spell_layer(const Primitive& primitive, Inputs inputs, const Type& result);
  Tensor spell_conv(const Conv& conv, Inputs inputs, const Type& result);
  Tensor spell_max_pool(const MaxPool& pool, const Tensor& x, const Type& result);
  Tensor spell_plainly(const Primitive& primitive, Inputs inputs, const Type& result);
};

}  // namespace ascus::io::mindir
