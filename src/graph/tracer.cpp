#include "graph/tracer.h"

#include <cstring>
#include <vector>

#include "core/dimensions.h"
#include "core/error.h"
#include "core/strides.h"
#include "graph/whole_graph.h"
#include "ops/view_family.h"

namespace ascus {
namespace {

/// A constant of up to this many elements is always worth folding.
constexpr Dim kSmallConstant = 4096;

/// Small tensors, which folding makes anew each time, are the same constant when their bits are; others,
/// when they are the same tensor.
Signature constant_key(const Tensor& tensor) {
  Signature key;
  key.add(tensor.type());
  std::vector<std::int64_t> words{static_cast<std::int64_t>(tensor.id())};
  const bool is_small = tensor.size() > 0 && tensor.size() <= kSmallConstant && tensor.is_contiguous() &&
                        tensor.dtype() != DType::String;
  key.add(static_cast<std::int64_t>(is_small));
  if (is_small) {
    const std::int64_t bytes = byte_count(tensor.type());
    words.assign(ceil_div(bytes, sizeof(std::int64_t)), 0);
    std::memcpy(words.data(), tensor.bytes(), bytes);
  }
  for (const std::int64_t word : words) key.add(word);
  return key;
}

}  // namespace

bool holds_symbolic_size(const Primitive& primitive) {
  return std::ranges::any_of(primitive.attributes(), [](const Attribute& attribute) {
    const auto* const size = std::get_if<Dim>(&attribute.value);
    const auto* const shape = std::get_if<Shape>(&attribute.value);
    return (size != nullptr && size->is_symbolic()) || (shape != nullptr && is_symbolic(*shape));
  });
}

bool is_folded(const Primitive& primitive, Inputs inputs, const Types& results) {
  if (!std::ranges::all_of(inputs, &Tensor::is_concrete) || holds_symbolic_size(primitive)) return false;
  if (primitive.as_view() != nullptr) return true;
  if (primitive.is_urgent()) return false;
  Dim limit = kSmallConstant;
  for (const Tensor& input : inputs) {
    if (!repeats_elements(input.shape(), input.strides())) limit = std::max(limit, input.size());
  }
  return std::ranges::all_of(results, [&](const Type& type) { return element_count(type.shape) <= limit; });
}

Tensor Tracer::add_input(Type type) {
  graph_.inputs.push_back(graph_.append({.types = {std::move(type)}}));
  return tensor_of(graph_.inputs.back());
}

Graph Tracer::finish(Inputs outputs) {
  for (const Tensor& output : outputs) graph_.outputs.push_back(value_of(output));
  return eliminate_dead_code(std::move(graph_));
}

Value Tracer::value_of(const Tensor& tensor) {
  if (owns(tensor)) return Value::from_key(tensor.symbol().index);
  require_concrete(tensor, "jit");
  const auto [entry, is_new] = constants_.try_emplace(constant_key(tensor));
  if (is_new) entry->second = graph_.append({.constant = tensor.frozen(), .types = {tensor.type()}});
  return entry->second;
}

Tensor Tracer::tensor_of(Value value) const {
  const Tensor& constant = graph_.producer(value).constant;
  return constant ? constant : Tensor::abstract(graph_.type(value), {serial(), value.key()});
}

Tensors Tracer::process(const Primitive& primitive, Inputs inputs) {
  Node node{.types = primitive.infer(inputs)};
  if (is_folded(primitive, inputs, node.types)) return ascus::bind(primitive, inputs);
  for (const Tensor& input : inputs) node.inputs.push_back(value_of(input));
  if (is_gradient_paused()) {
    for (Value& input : node.inputs) {
      input = graph_.append(
          {.primitive = std::make_shared<Identity>(false), .inputs = {input}, .types = {graph_.type(input)}});
    }
  }
  node.primitive = primitive.shared_from_this();
  node.source = source_line();
  const auto count = static_cast<std::int32_t>(node.types.size());
  const std::int32_t index = record(std::move(node));
  Tensors outputs;
  for (std::int32_t i = 0; i < count; ++i) outputs.push_back(tensor_of({index, i}));
  return outputs;
}

Graph trace(const std::function<Tensors(Inputs)>& function, Inputs examples) {
  Tracer tracer;
  const Interpreter::Suspend suspend;
  const Interpreter::Scope scope(tracer);
  Tensors inputs;
  for (const Tensor& example : examples) inputs.push_back(tracer.add_input(example.type()));
  return tracer.finish(function(inputs));
}

}  // namespace ascus
