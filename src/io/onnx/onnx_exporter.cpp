#include "io/onnx/onnx_exporter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "graph/whole_graph.h"
#include "io/models/portable.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/first_extreme.h"
#include "ops/gather_family.h"
#include "ops/random.h"
#include "ops/reduce.h"
#include "ops/scan.h"
#include "ops/view_family.h"

namespace ascus::io::onnx {

namespace {

/// Int64 would put the upper half of UInt64 out of order. Turning the top bit puts it back.
Tensor with_top_bit_turned(const Tensor& x) {
  return bitwise_xor(cast(x, DType::Int64),
                     Tensor::scalar(std::numeric_limits<std::int64_t>::min(), DType::Int64));
}

/// Values in the same order as `x`, which keep it in the dtype that `computed` gives.
Tensor in_order(const Tensor& x) { return x.dtype() == DType::UInt64 ? with_top_bit_turned(x) : x; }

}  // namespace

DType computed(DType dtype) {
  return is_inexact(dtype) || dtype == DType::Int32 ? compute_type(dtype) : DType::Int64;
}

Tensor OnnxExporter::emit_wide(std::string op, Tensors operands, const Type& result, Settings settings) {
  const DType narrow = operands[0].dtype();
  for (Tensor& operand : operands) {
    if (operand.dtype() == narrow) operand = cast(operand, computed(narrow));
  }
  const Type wide{result.dtype == narrow ? computed(narrow) : result.dtype, result.shape};
  return cast(emit(std::move(op), operands, wide, std::move(settings)), result.dtype);
}

Tensor OnnxExporter::vector(const Shape& sizes) {
  if (!is_symbolic(sizes)) return Tensor::copy_of(Ints(sizes).data(), {DType::Int64, {std::ssize(sizes)}});
  Tensors scalars;
  for (const Dim dim : sizes) scalars.push_back(size(dim));
  return stack(scalars, 0);
}

Tensor OnnxExporter::size_of_axis(const Tensor& x, std::int64_t axis) {
  return reshape(emit("Shape", {x}, {DType::Int64, {1}}, {{"start", axis}, {"end", axis + 1}}), {});
}

Tensor OnnxExporter::combine_sizes(Dim::Op op, const Tensor& a, const Tensor& b) {
  constexpr std::array kOpcodes{Opcode::Add, Opcode::Subtract, Opcode::Multiply, Opcode::Divide,
                                Opcode::Remainder};
  return instruction(kOpcodes.at(static_cast<int>(op) - static_cast<int>(Dim::Op::Add)), Tensors{a, b},
                     a.type());
}

Tensors OnnxExporter::spell(const Primitive& primitive, Inputs inputs) {
  const Types results = primitive.infer(inputs);
  const auto has_complex = [](const auto& typed) { return is_complex(typed.dtype()); };
  if (std::ranges::any_of(inputs, has_complex) || is_complex(results[0].dtype))
    return spell_complex(primitive, inputs, results);
  Tensor result = primitive.as_view() != nullptr ? spell_view(primitive, inputs[0], results[0])
                                                 : spell_movement(primitive, inputs, results[0]);
  if (!result) result = spell_order(primitive, inputs, results[0]);
  if (!result) result = spell_function(primitive, inputs, results[0]);
  return result ? Tensors{result} : spell_layer(primitive, inputs, results);
}

Tensor OnnxExporter::spell_view(const Primitive& primitive, const Tensor& x, const Type& result) {
  if (dynamic_cast<const Reshape*>(&primitive) != nullptr) {
    const Shape shape = with_inferred_size(result.shape);
    const bool infers = std::ranges::any_of(shape, [](Dim size) { return is_same(size, -1); });
    return emit("Reshape", {x, vector(shape)}, result, infers ? Settings() : Settings{{"allowzero", 1}});
  }
  if (const auto* const turn = dynamic_cast<const Transpose*>(&primitive))
    return emit("Transpose", {x}, result, {{"perm", turn->permutation}});
  if (dynamic_cast<const Broadcast*>(&primitive) != nullptr) {
    const Tensor wide = x.dtype() == DType::BFloat16 ? widen(x) : x;
    return cast(emit("Expand", {wide, vector(result.shape)}, {wide.dtype(), result.shape}), result.dtype);
  }
  const auto* const cut = dynamic_cast<const Slice*>(&primitive);
  return cut != nullptr ? spell_slice(cut->box, x, result) : Tensor();
}

Tensor OnnxExporter::spell_slice(const Box& box, const Tensor& x, const Type& result) {
  if (Tensor state = last_cell_state(box, x)) return state;
  if (const Axes axes = flipped_axes(box, x.shape()); !axes.empty()) {
    const Tensor backwards = vector(Shape(axes.size(), -1));
    const Tensor past_start = vector(Shape(axes.size(), std::numeric_limits<std::int64_t>::min()));
    return emit("Slice", {x, backwards, past_start, vector(axes), backwards}, result);
  }
  Shape starts;
  Shape ends;
  Shape axes;
  Shape steps;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (box.steps[axis] < 0) return {};
    if (takes_whole(box, x.shape(), axis)) continue;
    starts.push_back(box.starts[axis]);
    ends.push_back(box.starts[axis] + box.sizes[axis] * box.steps[axis]);
    axes.push_back(axis);
    steps.push_back(box.steps[axis]);
  }
  return axes.empty() ? x
                      : emit("Slice", {x, vector(starts), vector(ends), vector(axes), vector(steps)}, result);
}

Tensor OnnxExporter::spell_movement(const Primitive& primitive, Inputs inputs, const Type& result) {
  if (const auto* const join = dynamic_cast<const Concatenate*>(&primitive))
    return emit(Operator("Concat", {{"axis", join->axis}}), inputs, {result})[0];
  if (const auto* const count = dynamic_cast<const Iota*>(&primitive))
    return emit("Range", {size(0), size(count->count), size(1)}, result);
  if (const auto* const pick = dynamic_cast<const Gather*>(&primitive);
      pick != nullptr && pick->indexing.batch_dims == 0)
    return emit("Gather", {inputs[0], inputs[1]}, result, {{"axis", pick->indexing.axis}});
  const auto* const put = dynamic_cast<const Scatter*>(&primitive);
  if (put != nullptr && inputs[0].rank() == 1 && inputs[1].rank() == 1) {
    constexpr std::array kReductions{"none", "add", "mul", "max", "min"};
    return emit_wide("ScatterElements", {inputs[0], inputs[1], broadcast_to(inputs[2], inputs[1].shape())},
                     result, {{"reduction", std::string(kReductions[static_cast<std::size_t>(put->mode)])}});
  }
  if (primitive.name() != "true_positions") return {};
  const Tensor found =
      emit("NonZero", {reshape(inputs[0], {inputs[0].size()})}, {DType::Int64, {1, result.shape[0]}});
  return reshape(found, result.shape);
}

Tensor OnnxExporter::spell_order(const Primitive& primitive, Inputs inputs, const Type& result) {
  if (const auto* const fold = dynamic_cast<const Reduce*>(&primitive)) {
    const char* const extreme = fold->fold == Opcode::Max ? "ReduceMax" : "ReduceMin";
    const char* const total = fold->fold == Opcode::Add ? "ReduceSum" : "ReduceProd";
    const bool is_total = fold->fold == Opcode::Add || fold->fold == Opcode::Multiply;
    if (!is_total && result.dtype == DType::UInt64) {
      const Tensor key =
          emit(extreme, {in_order(inputs[0]), vector(fold->axes)}, {DType::Int64, result.shape});
      return cast(with_top_bit_turned(key), result.dtype);
    }
    return emit_wide(is_total ? total : extreme, {inputs[0], vector(fold->axes)}, result);
  }
  if (const auto* const first = dynamic_cast<const FirstExtreme*>(&primitive))
    return emit_wide(first->largest ? "ArgMax" : "ArgMin", {in_order(inputs[0])}, result,
                     {{"axis", first->axis}});
  if (const auto* const scan = dynamic_cast<const Recurrence*>(&primitive);
      scan != nullptr && inputs.size() == 1)
    return emit("CumSum", {inputs[0], size(scan->axis)}, result, {{"reverse", scan->reverse}});
  const auto* const sort = dynamic_cast<const ArgSort*>(&primitive);
  if (sort == nullptr) return {};
  Tensor keys = cast(in_order(inputs[0]), computed(inputs[0].dtype()));
  if (is_floating(keys.dtype()))
    keys = where(isnan(keys), scalar_like(keys, std::numeric_limits<double>::infinity()), keys);
  return emit(Operator("TopK", {{"axis", sort->axis}, {"largest", sort->descending}}),
              Tensors{keys, vector({sort->count})}, {{keys.dtype(), result.shape}, result})[1];
}

Tensors OnnxExporter::spell_rare(const Primitive& primitive, Inputs inputs) {
  const Types results = primitive.infer(inputs);
  if (const auto* const draw = dynamic_cast<const Random*>(&primitive)) {
    const bool is_uniform = draw->distribution == Distribution::Uniform;
    if (is_uniform || (std::isinf(draw->low) && std::isinf(draw->high)))
      return {emit(is_uniform ? "RandomUniformLike" : "RandomNormalLike", {constant(results[0], false)},
                   results[0])};
  }
  if (primitive.name() == "suppress") {
    if (const Tensor kept = spell_suppression(primitive, inputs)) return {kept};
  }
  return lacking(text("'{}'", primitive.name()), results);
}

Tensors OnnxExporter::branch(const Tensor& condition, std::vector<Graph> regions, Inputs captured,
                             const Types& results) {
  Operator choice("If");
  choice.regions = std::move(regions);
  choice.captured_count = captured.size();
  Tensors operands{condition};
  operands.append(captured);
  return emit(std::move(choice), operands, results);
}

Tensors OnnxExporter::loop(const Graph& body, Inputs operands, const Types& results) {
  // The body also takes the turn's number and the condition, and gives the condition first.
  Tensors given{size(0), operands[0]};
  given.append(with_symbols(operands));
  Operator repetition("Loop");
  repetition.regions.push_back(region(given, [&](Exporter& /*inner*/, Inputs in) {
    Tensors next = replay(body, in.subspan(2));
    next.insert_at(0, next[0]);
    return next;
  }));
  repetition.captured_count = given.size() - 2 - results.size();
  given[0] = absent();
  return emit(std::move(repetition), given, results);
}

}  // namespace ascus::io::onnx
