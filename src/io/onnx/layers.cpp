#include <limits>
#include <numbers>

#include "core/dimensions.h"
#include "core/error.h"
#include "io/models/portable.h"
#include "io/onnx/onnx_exporter.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/neural_family.h"
#include "ops/quantized.h"
#include "ops/scan.h"
#include "ops/suppression.h"

namespace ascus::io::onnx {
namespace {

Settings settings_for(const Sliding& sliding) {
  Ints pads = sliding.pad_before;
  pads.append(sliding.pad_after);
  return {{"strides", sliding.strides}, {"dilations", sliding.dilations}, {"pads", pads}};
}

/// The gates' rows in another order, behind an axis for the one direction.
Tensor reordered(const Tensor& weight, const Axes& order) {
  const Dim count = std::ssize(order);
  const Tensor gates = unmerge_axis(weight, 0, count, weight.dim(0) / count);
  return expand_dims(merge_axes(gather(gates, Tensor::copy_of(order.data(), {DType::Int64, {count}}), 0), 0),
                     0);
}

/// An LSTM's cell states and gates, which ONNX does not give, from its hidden states.
Tensors cells_and_gates(Inputs in, const Tensor& hidden, bool reverse) {
  const Dim others = hidden.dim(0) - 1;
  const auto preceded = [&](const Tensor& first, const Tensor& sequence) {
    const Tensor rest = narrow(sequence, 0, reverse ? 1 : 0, others);
    return concatenate(reverse ? Tensors{rest, expand_dims(first, 0)} : Tensors{expand_dims(first, 0), rest},
                       0);
  };
  const Tensor sums =
      dense(in[0], in[3], in.size() > 5 ? in[5] : Tensor()) + dense(preceded(in[1], hidden), in[4]);
  const Tensors parts = split(sums, Shape(4, hidden.dim(2)), 2);
  const Tensors gates{sigmoid(parts[0]), sigmoid(parts[1]), tanh(parts[2]), sigmoid(parts[3])};
  const Tensor terms = gates[0] * gates[2] + gates[1] * preceded(in[2], zeros_like(hidden));
  return {apply<Recurrence>({terms, gates[1]}, 0, reverse), concatenate(gates, 2)};
}

}  // namespace

Tensors OnnxExporter::spell_layer(const Primitive& primitive, Inputs in, const Types& results) {
  const std::string_view name = primitive.name();
  const Type& result = results[0];
  if (const auto* const dot = dynamic_cast<const Dot*>(&primitive)) {
    if (result.rank() == 2 && is_floating(result.dtype))
      return {emit("Gemm", {in[0], in[1]}, result, {{"transB", dot->transposed}})};
    return {emit("MatMul", {in[0], dot->transposed ? swapaxes(in[1], -1, -2) : in[1]}, result)};
  }
  if (name == "dense") return {emit("Gemm", {in[0], in[1], in[2]}, result, {{"transB", 1}})};
  if (const auto* const conv = dynamic_cast<const Conv*>(&primitive);
      conv != nullptr && conv->role != Conv::Role::Weight)
    return {spell_conv(*conv, in, result)};
  if (const auto* const pool = dynamic_cast<const MaxPool*>(&primitive))
    return spell_max_pool(*pool, in[0], results);
  if (const auto* const soft = dynamic_cast<const Softmax*>(&primitive))
    return {emit_wide(soft->logarithmic ? "LogSoftmax" : "Softmax", {in[0]}, result, {{"axis", soft->axis}})};
  if (name == "quantized_product" || name == "dequantize_weight") return {spell_quantized(primitive, in)};

  if (!std::ranges::all_of(in, [](const Tensor& x) { return x.dtype() == DType::Float32; })) return {};
  if (name == "lstm" || name == "gru") return spell_recurrent(primitive, in, results);
  if (name == "batch_norm_inference")
    return emit(Operator("BatchNormalization", settings_of(primitive)), in, results);
  if (const auto* const norm = dynamic_cast<const LayerNorm*>(&primitive);
      norm != nullptr && !norm->axes.empty()) {
    const Shape row = select(result.shape, norm->axes);
    if (in[1].rank() > std::ssize(row) || in[2].rank() > std::ssize(row)) return {};
    return {emit("LayerNormalization", {in[0], broadcast_to(in[1], row), broadcast_to(in[2], row)}, result,
                 {{"axis", norm->axes[0]}, {"epsilon", norm->epsilon}})};
  }
  // In the order of operations that runtimes look for.
  if (const auto* const gelu = dynamic_cast<const Gelu*>(&primitive); gelu != nullptr && !gelu->approximate)
    return {in[0] * (erf(in[0] / std::numbers::sqrt2) + 1) * 0.5};
  return {};
}

Tensor OnnxExporter::spell_conv(const Conv& conv, Inputs in, const Type& result) {
  Settings settings = settings_for(conv.sliding);
  settings["group"] = conv.groups;
  const Tensor& weight = in[conv.position(Conv::Role::Weight)];
  if (!is_symbolic(weight.shape())) settings["kernel_shape"] = spatial_axes(weight.shape());
  if (conv.role == Conv::Role::Output) return emit("Conv", {in[0], in[1]}, result, settings);
  // The last pixels may lie beyond every window.
  const auto& [strides, dilations, before, after] = conv.sliding;
  Ints unreached;
  for (std::int64_t i = 0; i < std::ssize(strides); ++i) {
    const Dim reached = (in[1].dim(i + 2) - 1) * strides[i] + (weight.dim(i + 2) - 1) * dilations[i] + 1;
    unreached.push_back(result.shape[i + 2] + before[i] + after[i] - reached);
  }
  settings["output_padding"] = unreached;
  return emit("ConvTranspose", {in[1], weight}, result, settings);
}

Tensors OnnxExporter::spell_max_pool(const MaxPool& pool, const Tensor& x, const Types& results) {
  Settings settings = settings_for(pool.sliding);
  settings["kernel_shape"] = pool.window;
  // Runtimes have a faster kernel for a node without positions, which they count over the whole batch.
  const Tensors both =
      emit(Operator("MaxPool", settings), Tensors{x}, {results[0], {DType::Int64, results[1].shape}});
  const Tensor positions = remainder(both[1], size(element_count(spatial_axes(x.shape()))));
  return {emit("MaxPool", {x}, results[0], settings), cast(positions, DType::Int32)};
}

Tensors OnnxExporter::spell_recurrent(const Primitive& primitive, Inputs in, const Types& results) {
  const bool reverse = settings_of(primitive).at("reverse").flag();
  const Shape& sequence = results[0].shape;
  const Type states{DType::Float32, {sequence[0], 1, sequence[1], sequence[2]}};
  const Type state{DType::Float32, {1, sequence[1], sequence[2]}};
  Settings settings{{"hidden_size", sequence[2]},
                    {"direction", std::string(reverse ? "reverse" : "forward")}};
  if (primitive.name() == "gru") {
    const Axes order{1, 0, 2};
    settings["linear_before_reset"] = 1;
    const Tensor biases = concatenate(Tensors{reordered(in[4], order), reordered(in[5], order)}, 1);
    const Tensor hidden = emit(
        "GRU",
        {in[0], reordered(in[2], order), reordered(in[3], order), biases, absent(), expand_dims(in[1], 0)},
        states, settings);
    return {squeeze(hidden, {1}), lacking("the gradient of a GRU", {results[1]})[0]};
  }
  const Axes order{0, 3, 1, 2};
  const Tensor bias = in.size() > 5 ? reordered(in[5], order) : Tensor();
  const Tensors made = emit(Operator("LSTM", settings),
                            Tensors{in[0], reordered(in[3], order), reordered(in[4], order),
                                    bias ? concatenate(Tensors{bias, zeros_like(bias)}, 1) : absent(),
                                    absent(), expand_dims(in[1], 0), expand_dims(in[2], 0)},
                            {states, state, state});
  Tensors all{squeeze(made[0], {1})};
  all.append(cells_and_gates(in, all[0], reverse));
  last_cell_states_[all[1].symbol().index] = {made[2], reverse ? Dim(0) : sequence[0] - 1};
  return all;
}

Tensor OnnxExporter::last_cell_state(const Box& box, const Tensor& cells) const {
  const auto found = owns(cells) ? last_cell_states_.find(cells.symbol().index) : last_cell_states_.end();
  if (found == last_cell_states_.end() || cells.rank() != 3 || !is_same(box.sizes[0], 1)) return {};
  const auto& [state, step] = found->second;
  const bool is_last = step.is_symbolic() == box.starts[0].is_symbolic() &&
                       Dimensions::example_of(step) == Dimensions::example_of(box.starts[0]);
  return is_last && takes_whole(box, cells.shape(), 1) && takes_whole(box, cells.shape(), 2) ? state
                                                                                             : Tensor();
}

/// Runtimes turn a product between these operators into an integer one.
Tensor OnnxExporter::spell_quantized(const Primitive& primitive, Inputs in) {
  const auto* const product = dynamic_cast<const QuantizedProduct*>(&primitive);
  const auto dequantized = [&](const Tensor& integers, const Tensor& scales, std::int64_t zero) {
    const Tensor zeros = copy(constant({integers.dtype(), scales.shape()}, zero));
    return emit("DequantizeLinear", {integers, scales, zeros}, {DType::Float32, integers.shape()},
                {{"axis", 0}});
  };
  if (product == nullptr) return dequantized(in[0], in[1], 0);
  const Tensor scale = scalar_like(in[0], product->grid.scale);
  const Tensor zero = Tensor::scalar(product->grid.zero, DType::UInt8);
  const Tensor integers = emit("QuantizeLinear", {in[0], scale, zero}, {DType::UInt8, in[0].shape()});
  const Tensor x = emit("DequantizeLinear", {integers, scale, zero}, in[0].type());
  // On x86 without VNNI, runtimes sum UInt8 times Int8 in 16 bits, which saturate. Two UInt8s are exact.
  constexpr std::int64_t kMiddle = 128;
  const Tensor weight =
      product->is_narrow
          ? dequantized(in[1], in[2], 0)
          : dequantized(cast(cast(in[1], DType::Int32) + Tensor::scalar(kMiddle, DType::Int32), DType::UInt8),
                        in[2], kMiddle);
  return x.rank() == 2 ? dense(x, weight) : conv(x, weight, product->sliding);
}

Tensor OnnxExporter::spell_suppression(const Primitive& primitive, Inputs in) {
  const Tensor& candidates = in[1];
  const Shape batch = candidates.shape().slice(0, candidates.shape().size() - 1);
  if (!dynamic_cast<const Suppress&>(primitive).are_boxes || is_symbolic(batch)) return {};
  const Dim count = candidates.dim(-1);
  const std::int64_t lists = element_count(batch);
  // The operator takes the best first, and one threshold for all its lists.
  const Tensor merits = cast(size(count) - iota(count), DType::Float32);
  Tensors masks;
  for (std::int64_t list = 0; list < lists; ++list) {
    const auto own = [&](const Tensor& x, const Shape& item, DType dtype) {
      return cast(narrow(reshape(x, prepend(lists, item)), 0, list, 1), dtype);
    };
    const Tensor scores = own(candidates, {1, count}, DType::Float32) * merits;
    // How many are kept is unknown, so nothing below may depend on that size.
    const Tensor kept = emit("NonMaxSuppression",
                             {own(in[0], {count, 4}, DType::Float32), scores, own(in[3], {}, DType::Int64),
                              own(in[2], {}, DType::Float32), constant({DType::Float32, {1}}, 0.5)},
                             {DType::Int64, {1, 3}});
    const Tensor positions = emit("Gather", {kept, size(2)}, {DType::Int64, {1}}, {{"axis", 1}});
    const Tensor ones = emit("Clip", {positions, size(1), size(1)}, positions.type());
    const Tensor none = constant({DType::Int64, {count}}, false);
    masks.push_back(emit("ScatterElements", {none, positions, ones}, none.type()));
  }
  return cast(reshape(stack(masks, 0), candidates.shape()), DType::Bool);
}

}  // namespace ascus::io::onnx
