#include "io/models/quantizer.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "core/error.h"
#include "core/strides.h"
#include "graph/tracer.h"
#include "graph/whole_graph.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/gather_family.h"
#include "ops/quantized.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus::io {
namespace {

/// The scales of a smaller weight would take back much of what is saved.
constexpr std::int64_t kSmallestWeight = 64;
constexpr std::int64_t kNarrowPeak = 64;

bool is_named(const Node& node, std::string_view name) {
  return node.primitive && node.primitive->name() == name;
}

bool is_worth_quantizing(const Tensor& weight) {
  return weight && weight.dtype() == DType::Float32 && weight.rank() >= 2 &&
         weight.size() >= kSmallestWeight && weight.size() >= 8 * weight.dim(0) &&
         !repeats_elements(weight.shape(), weight.strides());
}

/// The operands that are weights with a row for each output, or for each entry of a table.
Axes weight_operands(const Node& node) {
  if (is_named(node, "lstm")) return {3, 4};
  if (is_named(node, "gru")) return {2, 3};
  if (is_named(node, "gather")) return {0};
  const bool multiplies = is_named(node, "conv") || is_named(node, "conv_input_gradient") ||
                          is_named(node, "dense") || is_named(node, "dot");
  if (!multiplies) return {};
  return {is_named(node, "conv_input_gradient") ? 0 : 1};
}

double number_in(const Tensor& x) { return Item(x).real(); }

/// Builds the new graph. Its weights are those of the old that it still needs, and the integer ones.
class Rebuilder {
 public:
  Rebuilder(const Program& program, const ValueMap<Tensor>& known, std::int64_t peak)
      : program_(program), known_(known), peak_(peak), weights_(program.weights) {
    for (const Value input : program.graph.inputs)
      inputs_.push_back(tracer_.add_input(program.graph.type(input)));
  }

  /// `grid_at` says which products become integer ones.
  Program run(FunctionRef<std::optional<Grid>(std::int32_t)> grid_at) {
    const Graph& graph = program_.graph;
    Tensors outputs;
    {
      const Interpreter::Scope scope(tracer_);
      outputs = walk(graph, inputs_, [&](std::int32_t index, Inputs operands) {
        const std::optional<Grid> grid = grid_at(index);
        return grid ? Tensors{in_integers(graph.nodes[index], operands, *grid)}
                    : in_reals(graph.nodes[index], operands);
      });
    }
    Program result = program_;
    result.graph = tracer_.finish(outputs);
    result.weights = weights_;
    drop_unused_weights(result);
    return result;
  }

 private:
  /// The integers and the scales of a known value, or of its transpose.
  const Tensors& quantized(Value value, bool is_transposed) {
    Tensors& made = quantized_[2 * value.key() + (is_transposed ? 1 : 0)];
    if (!made.empty()) return made;
    const Interpreter::Suspend suspend;
    const Tensors parts =
        quantize_weight(is_transposed ? swapaxes(known_[value], 0, 1) : known_[value], peak_);
    std::string name = name_behind(value);
    if (!names_.insert(name).second) name = text("{}.{}", name, quantized_.size());
    weights_.push_back({name + ".quantized", parts[0]});
    weights_.push_back({name + ".scale", parts[1]});
    return made = {tracer_.add_input(parts[0].type()), tracer_.add_input(parts[1].type())};
  }

  std::string name_behind(Value value) const {
    const Graph& graph = program_.graph;
    while (!graph.producer(value).inputs.empty()) value = graph.producer(value).inputs[0];
    const auto input = std::ranges::find(graph.inputs, value);
    if (input == graph.inputs.end()) return "constant";
    return program_.weights[input - graph.inputs.begin() - program_.argument_count()].name;
  }

  Tensor in_integers(const Node& node, Inputs operands, const Grid& grid) {
    const auto* const dot = node.as<Dot>();
    const auto* const conv = node.as<Conv>();
    const Tensors& weight = quantized(node.inputs[1], dot != nullptr && !dot->transposed);
    const Tensor product =
        quantized_product(operands[0], weight[0], weight[1], grid,
                          conv != nullptr ? conv->sliding : Sliding(), peak_ <= kNarrowPeak);
    return operands.size() > 2 ? product + operands[2] : product;
  }

  Tensors in_reals(const Node& node, Inputs given) {
    Tensors operands(given.begin(), given.end());
    if (is_named(node, "fake_quantize") && known_[node.inputs[1]] && known_[node.inputs[2]] &&
        !known_[node.inputs[0]])
      return {clipped(node, operands[0])};
    for (const std::int64_t position : weight_operands(node)) {
      const Value value = node.inputs[position];
      if (!is_worth_quantizing(known_[value])) continue;
      const bool is_transposed =
          node.as<Dot>() != nullptr && !node.as<Dot>()->transposed && known_[value].rank() == 2;
      const Tensors& weight = quantized(value, is_transposed);
      operands[position] = dequantize_weight(weight[0], weight[1]);
      if (is_transposed) operands[position] = swapaxes(operands[position], 0, 1);
    }
    return ascus::bind(*node.primitive, operands);
  }

  /// The rounding is now the next product's, but the network has learnt to count on the clipping.
  Tensor clipped(const Node& node, const Tensor& x) const {
    const Settings settings = settings_of(*node.primitive);
    const auto bound = [&](const char* name) {
      return cast((settings.at(name).real() - known_[node.inputs[2]]) * known_[node.inputs[1]], x.dtype());
    };
    return minimum(maximum(x, bound("low")), bound("high"));
  }

  static void drop_unused_weights(Program& program) {
    Graph& graph = program.graph;
    std::vector<bool> is_read(graph.nodes.size());
    for (const Node& node : graph.nodes) {
      for (const Value input : node.inputs) is_read[input.node] = true;
    }
    for (const Value output : graph.outputs) is_read[output.node] = true;
    const std::size_t arguments = program.argument_count();
    for (std::size_t i = program.weights.size(); i-- > 0;) {
      const auto input = graph.inputs.begin() + static_cast<std::ptrdiff_t>(arguments + i);
      if (is_read[input->node] || std::ranges::count(program.written, i) > 0 || program.token == i) continue;
      graph.inputs.erase(input);
      program.weights.erase(program.weights.begin() + static_cast<std::ptrdiff_t>(i));
      for (std::size_t& position : program.written) position -= position > i ? 1 : 0;
      if (program.token && *program.token > i) --*program.token;
    }
  }

  const Program& program_;
  const ValueMap<Tensor>& known_;
  std::int64_t peak_;
  Tracer tracer_;
  Tensors inputs_;
  std::vector<Weight> weights_;
  std::unordered_map<std::int64_t, Tensors> quantized_;
  std::set<std::string> names_;
};

}  // namespace

Quantizer::Quantizer(Program program, int weight_bits)
    : program_(std::move(program)),
      peak_((1 << (std::clamp(weight_bits, 2, 8) - 1)) - 1),
      known_(program_.graph) {
  if (weight_bits < 2 || weight_bits > 8)
    throw ValueError("weights take from 2 to 8 bits, but got {}", weight_bits);
  const Interpreter::Suspend suspend;
  const Graph& graph = program_.graph;
  for (std::size_t i = 0; i < program_.weights.size(); ++i) {
    if (std::ranges::count(program_.written, i) == 0)
      known_[graph.inputs[program_.argument_count() + i]] = program_.weights[i].value;
  }
  for (std::int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
    const Node& node = graph.nodes[index];
    if (node.constant) known_[{index, 0}] = node.constant;
    Tensors operands;
    for (const Value input : node.inputs) operands.push_back(known_[input]);
    if (!node.primitive || !std::ranges::all_of(operands, &Tensor::operator bool) ||
        is_named(node, "host_call") || holds_symbolic_size(*node.primitive) ||
        is_symbolic(node.types[0].shape)) {
      continue;
    }
    std::int32_t result = 0;
    for (Tensor& value : ascus::bind(*node.primitive, operands)) known_[{index, result++}] = std::move(value);
  }
}

bool Quantizer::can_be_integer(const Node& node) const {
  const auto* const conv = node.as<Conv>();
  const bool is_product =
      conv != nullptr ? conv->role == Conv::Role::Output && conv->groups.bits() == 1
                      : (is_named(node, "dense") || is_named(node, "dot")) && node.types[0].rank() == 2;
  return is_product && !known_[node.inputs[0]] && is_worth_quantizing(known_[node.inputs[1]]);
}

void Quantizer::calibrate(Inputs arguments) {
  const Interpreter::Suspend suspend;
  const Graph graph = program_.graph_for(arguments);
  Tensors inputs(arguments.begin(), arguments.end());
  for (const Weight& weight : program_.weights) inputs.push_back(weight.value);
  // The same graph, but for its outputs: the extremes of each product's input.
  std::vector<std::int32_t> products;
  const Graph measuring = trace(
      [&](Inputs traced) {
        Tensors extremes;
        walk(graph, traced, [&](std::int32_t index, Inputs operands) {
          if (can_be_integer(graph.nodes[index]) && operands[0].size() > 0) {
            const Axes all = all_axes(operands[0].shape().size());
            extremes.append(Tensors{amin(operands[0], all), amax(operands[0], all)});
            products.push_back(index);
          }
          return ascus::bind(*graph.nodes[index].primitive, operands);
        });
        return extremes;
      },
      inputs);
  const Tensors extremes = replay(measuring, inputs);
  for (std::size_t i = 0; i < products.size(); ++i) {
    const Range seen{number_in(extremes[2 * i]), number_in(extremes[2 * i + 1])};
    if (!std::isfinite(seen.high - seen.low))
      throw ValueError("a calibration batch gives a layer inputs from {} to {}", seen.low, seen.high);
    Range& range = measured_[products[i]];
    range = {std::min(range.low, seen.low), std::max(range.high, seen.high)};
  }
}

std::optional<Quantizer::Range> Quantizer::range_at(std::int32_t index) const {
  if (const auto found = measured_.find(index); found != measured_.end()) return found->second;
  const Graph& graph = program_.graph;
  const Node* source = &graph.producer(graph.nodes[index].inputs[0]);
  // These give no value outside their operand's range.
  while (source->as<View>() != nullptr || source->as<MaxPool>() != nullptr || is_named(*source, "cast"))
    source = &graph.producer(source->inputs[0]);
  if (source->is_input()) return of_arguments_;
  if (!is_named(*source, "fake_quantize")) return std::nullopt;
  const Tensor& scale = known_[source->inputs[1]];
  const Tensor& zero = known_[source->inputs[2]];
  if (!scale || !zero) return std::nullopt;
  const Interpreter::Suspend suspend;
  const Settings settings = settings_of(*source->primitive);
  const Tensor lows = (settings.at("low").real() - zero) * scale;
  const Tensor highs = (settings.at("high").real() - zero) * scale;
  const Axes all = all_axes(lows.shape().size());
  return Range{number_in(amin(lows, all)), number_in(amax(highs, all))};
}

Program Quantizer::quantized() const {
  Dimensions dimensions = program_.symbols.dimensions;
  const Dimensions::Scope scope(dimensions);
  const Interpreter::Suspend suspend;
  Program result = Rebuilder(program_, known_, peak_).run([&](std::int32_t index) -> std::optional<Grid> {
    const std::optional<Range> range =
        can_be_integer(program_.graph.nodes[index]) ? range_at(index) : std::nullopt;
    return range ? std::optional(Grid::covering(range->low, range->high)) : std::nullopt;
  });
  result.symbols.dimensions = dimensions;
  return result;
}

}  // namespace ascus::io
