#include "io/mindir/mindir_exporter.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/error.h"
#include "graph/whole_graph.h"
#include "io/mindir/model.h"
#include "io/mindir/operators.h"
#include "io/models/portable.h"
#include "ops/alignment.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/first_extreme.h"
#include "ops/gather_family.h"
#include "ops/interpolation.h"
#include "ops/neural_family.h"
#include "ops/reduce.h"
#include "ops/sampling.h"
#include "ops/scan.h"
#include "ops/special_family.h"
#include "ops/view_family.h"
#include "parallel/ordered.h"

namespace ascus::io::mindir {
namespace {

using enum Opcode;
using Names = std::map<std::string_view, std::string>;

const Names kFunctions{{"relu", "ReLU"},
                       {"relu6", "ReLU6"},
                       {"sigmoid", "Sigmoid"},
                       {"hardswish", "HSwish"},
                       {"hardsigmoid", "HSigmoid"},
                       {"silu", "SiLU"},
                       {"softplus", "Softplus"},
                       {"rsqrt", "Rsqrt"},
                       {"asin", "Asin"},
                       {"acos", "ACos"},
                       {"atan", "Atan"},
                       {"sinh", "Sinh"},
                       {"cosh", "Cosh"},
                       {"asinh", "Asinh"},
                       {"acosh", "Acosh"},
                       {"atanh", "Atanh"},
                       {"erfc", "Erfc"},
                       {"atan2", "Atan2"}};
const Names kReductions{
    {"sum", "ReduceSum"}, {"prod", "ReduceProd"}, {"amax", "ReduceMax"}, {"amin", "ReduceMin"}};
const Names kScatters{{"scatter", "TensorScatterUpdate"},
                      {"scatter_add", "TensorScatterAdd"},
                      {"scatter_multiply", "TensorScatterMul"},
                      {"scatter_max", "TensorScatterMax"},
                      {"scatter_min", "TensorScatterMin"}};

const std::map<Opcode, std::string> kInstructions{
    {Negate, "Neg"},        {Abs, "Abs"},        {Sqrt, "Sqrt"},
    {Exp, "Exp"},           {Expm1, "Expm1"},    {Log, "Log"},
    {Log1p, "Log1p"},       {Sin, "Sin"},        {Cos, "Cos"},
    {Tan, "Tan"},           {Tanh, "Tanh"},      {Erf, "Erf"},
    {Floor, "Floor"},       {Ceil, "Ceil"},      {Trunc, "Trunc"},
    {Round, "Rint"},        {Conj, "Conj"},      {Imag, "Imag"},
    {Add, "Add"},           {Subtract, "Sub"},   {Multiply, "Mul"},
    {Divide, "Div"},        {Remainder, "Mod"},  {Power, "Pow"},
    {Max, "Maximum"},       {Min, "Minimum"},    {And, "BitwiseAnd"},
    {Or, "BitwiseOr"},      {Xor, "BitwiseXor"}, {Equal, "Equal"},
    {NotEqual, "NotEqual"}, {Less, "Less"},      {LessEqual, "LessEqual"},
    {Select, "Select"}};
const std::map<Opcode, std::string> kOnBools{
    {And, "LogicalAnd"}, {Multiply, "LogicalAnd"}, {Min, "LogicalAnd"}, {Or, "LogicalOr"},
    {Add, "LogicalOr"},  {Max, "LogicalOr"},       {Xor, "LogicalXor"}};

constexpr std::int64_t kChannelsFirst = 0;

/// MindSpore's operators take their floats in single precision.
Item single(double value) { return static_cast<double>(static_cast<float>(value)); }

Ints behind_batch_and_channels(const Ints& values, std::int64_t theirs = 1) {
  return prepend(theirs, prepend(theirs, values));
}

Item flattened(const Settings& settings) {
  Items listed;
  for (const auto& [name, value] : settings) listed.insert(listed.end(), {name, value});
  return listed;
}

bool holds_symbols(const Item& item) {
  if (const auto* const size = item.as<Dim>()) return size->is_symbolic();
  return item.as<Items>() != nullptr && std::ranges::any_of(item.items(), holds_symbols);
}

/// Whether the primitive's row in own_rules.cpp gives just what this one does.
bool has_own_rule(const Primitive& primitive) {
  const auto* const reading = dynamic_cast<const Interpolate*>(&primitive);
  const auto* const paths = dynamic_cast<const PathSums*>(&primitive);
  const auto* const draw = dynamic_cast<const Sample*>(&primitive);
  const bool is_variant = (reading != nullptr && reading->slopes != 0) ||
                          (draw != nullptr && draw->mapped_axes != 0) ||
                          (paths != nullptr && paths->form != PathSums::Form::Logarithmic);
  return !is_variant && own_rules().contains(primitive.name());
}

}  // namespace

Tensor MindirExporter::operand(const Item& item) {
  if (const auto* const x = item.as<Tensor>()) return *x;
  if (const auto* const dim = item.as<Dim>(); dim != nullptr && dim->is_symbolic()) return size(*dim);
  const auto is_computed = [](const Item& part) {
    return part.as<Tensor>() != nullptr || holds_symbols(part);
  };
  if (item.as<Items>() != nullptr && std::ranges::any_of(item.items(), is_computed))
    return apply_op("MakeTuple", item.items(), {});
  return emit("Constant", {}, {}, {{"value", item}});
}

Tensor MindirExporter::apply_op(std::string op, const Items& inputs, const Type& result,
                                Settings attributes) {
  Tensors operands;
  for (const Item& input : inputs) operands.push_back(operand(input));
  return emit(std::move(op), operands, result, std::move(attributes));
}

Tensor MindirExporter::item_of(const Tensor& tuple, std::int64_t index, const Type& result) {
  return apply_op("TupleGetItem", {tuple, index}, result);
}

Tensors MindirExporter::emit_for_all(Operator made, Inputs operands, const Types& results) {
  const Tensor whole = emit(std::move(made), operands, {results[0]})[0];
  if (results.size() == 1) return {whole};
  Tensors all;
  for (const Type& result : results) all.push_back(item_of(whole, std::ssize(all), result));
  return all;
}

Tensor MindirExporter::size_of_axis(const Tensor& x, std::int64_t axis) {
  return item_of(apply_op("Shape", {x}, {}), axis, {});
}

Tensor MindirExporter::scalar_of_size(const Tensor& size) {
  return apply_op("ScalarToTensor", {size, type_id(DType::Int64)}, {DType::Int64, {}});
}

Tensor MindirExporter::combine_sizes(Dim::Op op, const Tensor& a, const Tensor& b) {
  // Flooring is truncating here, since sizes are divided only when they are not negative.
  constexpr std::array kOperators{"ScalarAdd", "ScalarSub", "ScalarMul", "ScalarFloorDiv", "ScalarMod"};
  return apply_op(kOperators.at(static_cast<int>(op) - static_cast<int>(Dim::Op::Add)), {a, b}, {});
}

Tensor MindirExporter::instruction(Opcode opcode, Inputs operands, const Type& result) {
  const Tensor& x = operands.back();
  if (opcode == Convert) {
    if (x.dtype() == result.dtype) return x;
    return apply_op("Cast", {x, type_id(result.dtype)}, result);
  }
  const bool rounds = opcode == Floor || opcode == Ceil || opcode == Trunc || opcode == Round;
  if ((rounds && !is_inexact(x.dtype())) || (opcode == Conj && !is_complex(x.dtype()))) return x;
  std::string op = kInstructions.at(opcode);
  if (x.dtype() == DType::Bool && kOnBools.contains(opcode)) op = kOnBools.at(opcode);
  if (opcode == Divide && is_integer(x.dtype())) op = "TruncateDiv";
  if (is_complex(x.dtype()) && (opcode == Abs || opcode == Imag))
    return cast(apply_op(opcode == Abs ? "ComplexAbs" : "Imag", {x}, {real_type(x.dtype()), result.shape}),
                result.dtype);
  return emit(Operator(op), operands, {result})[0];
}

Tensors MindirExporter::own(std::string_view name, const Settings& settings, Inputs inputs,
                            const Types& results) {
  Tensors operands{operand(flattened(settings))};
  operands.append(inputs);
  return emit_for_all(Operator(text("{}{}", kOwnPrefix, name)), operands, results);
}

Tensors MindirExporter::own(std::string_view name, const Settings& settings, Inputs inputs,
                            const Types& results, Body body) {
  const Item listed = flattened(settings);
  const Tensors operands = with_symbols(inputs);
  Graph spelt = region(operands, body);
  if (spelt.outputs.empty() || first_lack(spelt)) return own(name, settings, inputs, results);
  // A function's attributes are fixed.
  Operator call(
      std::string(kCall),
      {{"shortcut", holds_symbols(listed) ? Item() : Items{std::string(name), std::ssize(inputs), listed}}});
  call.regions.push_back(std::move(spelt));
  return emit_for_all(std::move(call), operands, results);
}

Tensors MindirExporter::spell(const Primitive& primitive, Inputs inputs) {
  const Types results = primitive.infer(inputs);
  const std::string_view name = primitive.name();
  Tensor result = primitive.as_view() != nullptr ? spell_view(primitive, inputs[0], results[0])
                                                 : spell_array(primitive, inputs, results[0]);
  if (!result) result = spell_layer(primitive, inputs, results[0]);
  if (result) return {result};
  if (!has_own_rule(primitive)) return {};

  Settings settings = settings_of(primitive);
  if (const auto* const pool = dynamic_cast<const MaxPool*>(&primitive)) {
    const auto values = [&](Exporter& inner, Inputs in) -> Tensors {
      return {dynamic_cast<MindirExporter&>(inner).spell_max_pool(*pool, in[0], results[0])};
    };
    return {own(name, settings, inputs, {results[0]}, values)[0],
            own("max_pool_positions", settings, inputs, {results[1]})[0]};
  }
  if (name == "exchange") {
    Items incoming;
    for (const Type& type : results.slice(1, results.size()))
      incoming.emplace_back(Items{type_id(type.dtype), type.shape});
    settings["incoming"] = incoming;
  }
  if (dynamic_cast<const Ordered*>(&primitive) != nullptr) return own(name, settings, inputs, results);
  if (name == "conv_input_gradient") {
    settings["spatial"] = spatial_axes(results[0].shape);
    settings.erase("shape");
  }
  // The gates of a recurrent layer are for its gradient, which needs it decomposed.
  const bool is_recurrent = name == "lstm" || name == "gru";
  const Types given = results.slice(0, results.size() - (is_recurrent ? 1 : 0));
  if (is_recurrent && inputs[0].dim(0).is_symbolic()) {
    Tensors made = own(name, settings, inputs, given);
    made.push_back(lacking("the gradient of a recurrent layer over a dynamic length", {results.back()})[0]);
    return made;
  }
  Tensors made = own(name, settings, inputs, given, [&](Exporter& inner, Inputs in) {
    const Tensor plain = dynamic_cast<MindirExporter&>(inner).spell_plainly(primitive, in, results[0]);
    const Tensors lowered = plain ? Tensors{plain} : inner.lower(primitive, in);
    return lowered.slice(0, std::min(lowered.size(), given.size()));
  });
  if (is_recurrent) made.push_back(lower(primitive, inputs).back());
  return made;
}

Tensors MindirExporter::spell_rare(const Primitive& primitive, Inputs inputs) {
  return lacking(text("'{}'", primitive.name()), primitive.infer(inputs));
}

Tensor MindirExporter::spell_view(const Primitive& primitive, const Tensor& x, const Type& result) {
  if (dynamic_cast<const Reshape*>(&primitive) != nullptr)
    return apply_op("Reshape", {x, with_inferred_size(result.shape)}, result);
  if (dynamic_cast<const Broadcast*>(&primitive) != nullptr)
    return apply_op("BroadcastTo", {x, result.shape}, result);
  if (const auto* const turn = dynamic_cast<const Transpose*>(&primitive))
    return apply_op("Transpose", {x, turn->permutation}, result);
  const auto* const cut = dynamic_cast<const Slice*>(&primitive);
  if (cut == nullptr) return {};
  const Box& box = cut->box;
  if (const Axes axes = flipped_axes(box, x.shape()); !axes.empty())
    return apply_op("ReverseV2", {x, axes}, result);
  Shape ends;
  std::int64_t whole = 0;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (box.steps[axis] < 0) return {};
    const bool is_whole = takes_whole(box, x.shape(), axis);
    whole |= std::int64_t{is_whole ? 1 : 0} << axis;
    ends.push_back(is_whole ? Dim(1) : box.starts[axis] + box.sizes[axis] * box.steps[axis]);
  }
  return apply_op("StridedSlice", {x, box.starts, ends, box.steps, whole, whole, 0, 0, 0}, result);
}

Tensor MindirExporter::spell_array(const Primitive& primitive, Inputs in, const Type& result) {
  const std::string_view name = primitive.name();
  if (const auto* const join = dynamic_cast<const Concatenate*>(&primitive))
    return apply_op("Concat", {Item::tuple(in), join->axis}, result);
  if (const auto* const count = dynamic_cast<const Iota*>(&primitive))
    return apply_op("Range", {0, count->count, 1, std::numeric_limits<std::int32_t>::max()}, result);
  if (const auto* const fold = dynamic_cast<const Reduce*>(&primitive)) {
    if (result.dtype == DType::Bool)
      return apply_op(fold->fold == Max || fold->fold == Add ? "ReduceAny" : "ReduceAll",
                      {in[0], fold->axes, true}, result);
    Items inputs{in[0], fold->axes, true};
    if (fold->fold == Add) inputs.emplace_back(false);
    return apply_op(kReductions.at(name), inputs, result);
  }
  if (const auto* const first = dynamic_cast<const FirstExtreme*>(&primitive)) {
    Type dropped = result;
    dropped.shape.erase_at(first->axis);
    return reshape(
        apply_op(first->largest ? "Argmax" : "Argmin", {in[0], first->axis, type_id(DType::Int64)}, dropped),
        result.shape);
  }
  if (const auto* const scan = dynamic_cast<const Recurrence*>(&primitive); scan != nullptr && in.size() == 1)
    return apply_op("CumSum", {in[0], scan->axis, false, scan->reverse}, result);
  if (const auto* const pick = dynamic_cast<const Gather*>(&primitive);
      pick != nullptr && pick->indexing.batch_dims == 0) {
    const std::int64_t axis = pick->indexing.axis;
    return apply_op(
        "Gather",
        {in[0], pick->indexing.allows_negative ? from_start(in[1], in[0].dim(axis)) : in[1], axis, 0},
        result);
  }
  if (const auto* const put = dynamic_cast<const Scatter*>(&primitive);
      put != nullptr && in[0].rank() == 1 && in[1].rank() == 1) {
    const Tensor positions = put->indexing.allows_negative ? from_start(in[1], in[0].dim(0)) : in[1];
    return apply_op(kScatters.at(name),
                    {in[0], expand_dims(positions, 1), broadcast_to(in[2], in[1].shape())}, result);
  }
  if (name != "true_positions") return {};
  return reshape(apply_op("NonZero", {reshape(in[0], {in[0].size()})}, {DType::Int64, {result.shape[0], 1}}),
                 result.shape);
}

Tensor MindirExporter::spell_layer(const Primitive& primitive, Inputs in, const Type& result) {
  const std::string_view name = primitive.name();
  const bool is_single = std::ranges::all_of(in, [](const Tensor& x) { return x.dtype() == DType::Float32; });
  if (const auto known = kFunctions.find(name);
      known != kFunctions.end() && (is_single || dynamic_cast<const RoutineCall*>(&primitive) != nullptr))
    return emit(Operator(known->second), in, {result})[0];
  if (const auto* const dot = dynamic_cast<const Dot*>(&primitive))
    return apply_op(result.rank() == 2 ? "MatMul" : "BatchMatMul", {in[0], in[1], false, dot->transposed},
                    result);
  if (name == "dense") return apply_op("Dense", {in[0], in[1], in[2]}, result);
  if (const auto* const conv = dynamic_cast<const Conv*>(&primitive);
      conv != nullptr && conv->role == Conv::Role::Output)
    return spell_conv(*conv, in, result);
  if (!is_single) return {};
  if (const auto* const soft = dynamic_cast<const Softmax*>(&primitive))
    return soft->logarithmic ? apply_op("LogSoftmax", {in[0], soft->axis}, result)
                             : apply_op("Softmax", {in[0], Ints{soft->axis}}, result);
  if (const auto* const gelu = dynamic_cast<const Gelu*>(&primitive); gelu != nullptr && gelu->approximate)
    return apply_op("GeLU", {in[0]}, result);
  if (name == "batch_norm_inference" && (result.rank() == 2 || result.rank() == 4)) {
    const Item epsilon = single(settings_of(primitive).at("epsilon").real());
    return item_of(
        apply_op("BatchNorm",
                 {in[0], in[1], in[2], in[3], in[4], false, epsilon, single(0.1), kChannelsFirst}, {}),
        0, result);
  }
  const auto* const norm = dynamic_cast<const LayerNorm*>(&primitive);
  if (norm == nullptr || norm->axes.empty() || std::max(in[1].rank(), in[2].rank()) > std::ssize(norm->axes))
    return {};
  const Shape row = select(result.shape, norm->axes);
  const Items inputs{in[0],         broadcast_to(in[1], row), broadcast_to(in[2], row), norm->axes[0],
                     norm->axes[0], single(norm->epsilon)};
  return item_of(apply_op("LayerNorm", inputs, {}), 0, result);
}

/// What only the body of a function with a shortcut needs.
Tensor MindirExporter::spell_plainly(const Primitive& primitive, Inputs in, const Type& result) {
  if (const auto* const conv = dynamic_cast<const Conv*>(&primitive);
      conv != nullptr && conv->role == Conv::Role::Input)
    return result.rank() > 4 ? lacking("a transposed 3-D convolution", {result})[0]
                             : spell_conv(*conv, in, result);
  const auto* const sort = dynamic_cast<const ArgSort*>(&primitive);
  if (sort == nullptr) return {};
  const Tensor both = apply_op("Sort", {in[0]}, {}, {{"axis", sort->axis}, {"descending", sort->descending}});
  return cast(narrow(item_of(both, 1, {DType::Int32, in[0].shape()}), sort->axis, 0, sort->count),
              DType::Int64);
}

Tensor MindirExporter::spell_conv(const Conv& conv, Inputs in, const Type& result) {
  if (result.rank() == 3) {
    // MindSpore convolves lines as images of one row.
    const auto& [strides, dilations, before, after] = conv.sliding;
    Type images = result;
    images.shape.insert_at(2, 1);
    const Conv taller(conv.role, images.shape,
                      {prepend(1, strides), prepend(1, dilations), prepend(0, before), prepend(0, after)},
                      conv.groups);
    return squeeze(spell_conv(taller, Tensors{expand_dims(in[0], 2), expand_dims(in[1], 2)}, images), {2});
  }
  const Tensor& weight = in[conv.position(Conv::Role::Weight)];
  const bool is_flat = result.rank() == 4;
  Ints widths;
  for (std::size_t i = 0; i < conv.sliding.strides.size(); ++i)
    widths.append(Ints{conv.sliding.pad_before[i], conv.sliding.pad_after[i]});
  const Settings attributes{
      {"out_channel", weight.dim(0)},
      {"mode", 1},
      {"kernel_size", spatial_axes(weight.shape())},
      {is_flat ? "stride" : "strides", behind_batch_and_channels(conv.sliding.strides)},
      {is_flat ? "dilation" : "dilations", behind_batch_and_channels(conv.sliding.dilations)},
      {"group", conv.groups},
      {"groups", conv.groups},
      {"format", std::string(is_flat ? "NCHW" : "NCDHW")},
      {"pad_mode", std::string("pad")},
      {"pad", widths},
      {"pad_list", widths}};
  if (conv.role == Conv::Role::Input)
    return apply_op("Conv2DTranspose", {in[1], weight, result.shape}, result, attributes);
  return apply_op(is_flat ? "Conv2D" : "Conv3D", {in[0], weight}, result, attributes);
}

Tensor MindirExporter::spell_max_pool(const MaxPool& pool, const Tensor& x, const Type& result) {
  const auto& [strides, dilations, before, after] = pool.sliding;
  if (std::ranges::count(dilations, 1) != std::ssize(dilations))
    return lacking("dilated pooling", {result})[0];
  Tensor padded = pad(x, behind_batch_and_channels(before, 0), behind_batch_and_channels(after, 0),
                      -std::numeric_limits<double>::infinity());
  Type pooled = result;
  Ints window = pool.window;
  Ints steps = strides;
  if (x.rank() == 3) {
    padded = expand_dims(padded, 2);
    pooled.shape.insert_at(2, 1);
    window.insert_at(0, 1);
    steps.insert_at(0, 1);
  }
  Settings attributes{{"kernel_size", behind_batch_and_channels(window)},
                      {"strides", behind_batch_and_channels(steps)},
                      {"pad_mode", std::string("VALID")},
                      {"format", std::string(x.rank() == 5 ? "NCDHW" : "NCHW")}};
  if (x.rank() == 5) attributes.insert({{"ceil_mode", 0}, {"pad_list", Ints(6, 0)}});
  return reshape(apply_op(x.rank() == 5 ? "MaxPool3D" : "MaxPool", {padded}, pooled, attributes),
                 result.shape);
}

Tensors MindirExporter::branch(const Tensor& condition, std::vector<Graph> regions, Inputs captured,
                               const Types& results) {
  Operator choice{std::string(kBranch)};
  choice.regions = std::move(regions);
  Tensors operands{condition};
  operands.append(captured);
  return emit_for_all(std::move(choice), operands, results);
}

Tensors MindirExporter::loop(const Graph& body, Inputs operands, const Types& results) {
  const Tensors given = with_symbols(operands);
  Operator repetition{std::string(kLoop)};
  repetition.regions.push_back(
      region(given, [&](Exporter& /*inner*/, Inputs in) { return replay(body, in); }));
  return emit_for_all(std::move(repetition), given, results);
}

}  // namespace ascus::io::mindir
