#include "io/models/exporter.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "core/strides.h"
#include "graph/printer.h"
#include "graph/whole_graph.h"
#include "io/models/guards.h"
#include "io/models/portable.h"
#include "ops/check.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/elementwise_family.h"
#include "ops/view_family.h"
#include "parallel/ordered.h"

namespace ascus::io {
namespace {

/// A constant of more elements is worth a node that broadcasts it.
constexpr std::int64_t kLongestRepetition = 64;

bool is_empty(const Type& type) { return !is_symbolic(type.shape) && element_count(type.shape) == 0; }

}  // namespace

Graph Exporter::translate(const Program& program, bool keeps_writes) {
  // Translating makes expressions and guards of its own.
  CapturedFunction::Symbols symbols = program.symbols;
  dimensions_ = &symbols.dimensions;
  const Dimensions::Scope dimensions_scope(symbols.dimensions);
  const Suspend suspend;
  const Scope scope(*this);

  const Graph& source = program.graph;
  Tensors inputs;
  for (const Value input : source.inputs) inputs.push_back(add_input(source.type(input)));
  if (program.token) inputs[program.argument_count() + *program.token] = Tensor::scalar(true, DType::Bool);
  for (const auto& [argument, axis] : symbols.argument_axes) {
    const Tensor length = size_of_axis(inputs[argument], static_cast<std::int64_t>(axis));
    add_symbol(length, scalar_of_size(length));
  }
  std::span<const Value> observed = std::span(source.outputs).last(symbols.observed_count);
  Tensors outputs = walk(source, inputs, [&](std::int32_t index, Inputs operands) {
    const Node& node = source.nodes[index];
    line_ = node.source;
    Tensors results = ascus::bind(*node.primitive, operands);
    for (; !observed.empty() && observed[0].node == index; observed = observed.subspan(1))
      add_symbol(size_of_scalar(results[observed[0].index]), results[observed[0].index]);
    return results;
  });

  Tensors results = outputs.slice(0, program.result_count());
  Tensor is_sound = passes(guards_to_check(symbols));
  for (std::size_t i = 0; i < program.written.size(); ++i) {
    const Tensor& value = outputs[program.result_count() + i];
    if (program.written[i] == program.token) {
      is_sound = logical_and(is_sound, value);
    } else if (keeps_writes) {
      results.push_back(value);
    }
  }
  // A check that no result waits for would be dropped.
  if (!is_sound.is_concrete() && !results.empty())
    results[0] = where(is_sound, results[0], scalar_like(results[0], 0));
  return finish(results);
}

Tensor Exporter::passes(const std::vector<Dim>& guards) {
  Tensor all = Tensor::scalar(true, DType::Bool);
  for (const Dim guard : guards)
    all = logical_and(all, equal(scalar(guard), scalar(dimensions_->example()(guard))));
  return apply<Check>({all}, "the model was not exported for inputs of these sizes");
}

Tensors Exporter::process(const Primitive& primitive, Inputs inputs) {
  const Types types = primitive.infer(inputs);
  const bool has_effects = primitive.name() == "host_call" || primitive.is_urgent() ||
                           dynamic_cast<const Ordered*>(&primitive) != nullptr;
  if (!has_effects && is_folded(primitive, inputs, types)) return ascus::bind(primitive, inputs);
  const Scope scope(*this);
  Tensors results = buckets_.restate(primitive, inputs);
  if (std::ranges::all_of(types, is_empty)) {
    for (const Type& type : types) results.push_back(Tensor::empty(type));
  }
  if (results.empty()) results = spell(primitive, inputs);
  if (results.empty()) results = lower(primitive, inputs);
  if (results.empty()) results = spell_rare(primitive, inputs);
  for (std::size_t i = 0; i < results.size(); ++i) {
    // Another road may lead to another expression for the same size.
    results[i] = owns(results[i]) ? Tensor::abstract(types[i], results[i].symbol()) : results[i].renamed();
  }
  return results;
}

Tensors Exporter::lower(const Primitive& primitive, Inputs inputs) {
  const std::string_view name = primitive.name();
  const Types types = primitive.infer(inputs);
  if (dynamic_cast<const Elementwise*>(&primitive) != nullptr) return {expand_formula(primitive, inputs)};
  if (name == "size") return {scalar(settings_of(primitive).at("size").size())};
  // One that gives only its token prints, which a model file does without.
  if (name == "host_call" && types.size() == 1) return {inputs[0]};
  if (const auto* const control = dynamic_cast<const HasRegions*>(&primitive)) {
    if (inputs[0].rank() > 0) return lacking(text("'{}' under vmap", name), types);
    const std::vector<const Graph*> regions = control->regions();
    if (name == "while") return loop(*regions[0], inputs, types);
    const Tensor count = Tensor::scalar(std::ssize(regions), DType::Int64);
    return choose(remainder(inputs[0], count), regions, inputs.subspan(1), types);
  }
  if (Tensors results = in_plainer_ops(primitive, inputs); !results.empty()) return results;
  const Composite* const composite = primitive.as_composite();
  if (composite == nullptr || composite->staging() == Composite::Staging::Deferred) return {};
  return composite->decompose(inputs);
}

Tensors Exporter::choose(const Tensor& index, std::span<const Graph* const> branches, Inputs operands,
                         const Types& results) {
  const std::size_t own = branches[0]->inputs.size();
  if (branches.size() == 1) return replay(*branches[0], operands);
  Tensors given{index};
  given.append(operands);
  const Tensors captured = with_symbols(given);
  std::vector<Graph> regions;
  regions.push_back(region(
      captured, [&](Exporter& /*inner*/, Inputs in) { return replay(*branches[0], in.subspan(1, own)); }));
  regions.push_back(region(captured, [&](Exporter& inner, Inputs in) {
    return inner.choose(in[0] - 1, branches.subspan(1), in.subspan(1 + own), results);
  }));
  return branch(equal(index, scalar_like(index, 0)), std::move(regions), captured, results);
}

Tensor Exporter::expand_formula(const Primitive& primitive, Inputs inputs) {
  ScalarProgram program;
  std::vector<Scalar> operands;
  for (const Tensor& input : inputs) operands.push_back(program.input(std::ssize(operands), input.dtype()));
  const Scalar last = dynamic_cast<const Elementwise&>(primitive).formula(operands);
  Tensors values;
  for (const Instruction& step : program.instructions()) {
    if (step.opcode == Opcode::Input || step.opcode == Opcode::Constant) {
      values.push_back(step.opcode == Opcode::Input ? inputs[step.immediate]
                                                    : Tensor::scalar(step.number(), step.dtype));
      continue;
    }
    Tensors taken;
    Type result{step.dtype, {}};
    for (const std::int32_t operand : step.operands) {
      if (operand == Instruction::kNone) break;
      taken.push_back(values[operand]);
      result.shape = broadcast_shapes(result.shape, taken.back().shape()).value_or(result.shape);
    }
    const bool folds = step.opcode == Opcode::Convert && taken[0].is_concrete() && taken[0].size() == 1;
    values.push_back(folds ? cast(taken[0], step.dtype) : instruction(step.opcode, taken, result));
  }
  return broadcast_to(values[last.index], primitive.infer(inputs)[0].shape);
}

Value Exporter::value_of(const Tensor& tensor) {
  if (!tensor.is_concrete() || tensor.size() <= kLongestRepetition ||
      !repeats_elements(tensor.shape(), tensor.strides()))
    return Tracer::value_of(tensor);
  const Suspend suspend;
  const Scope scope(*this);
  Box box = Box::whole(tensor.shape());
  for (std::int64_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.strides()[axis] == 0) box.sizes[axis] = 1;
  }
  return value_of(spell(Broadcast(tensor.shape()), Tensors{slice(tensor, box)})[0]);
}

Tensors Exporter::emit(Operator made, Inputs operands, Types results) {
  Node node{.types = results, .source = line_};
  for (const Tensor& operand : operands) node.inputs.push_back(value_of(operand));
  made.results = std::move(results);
  const auto count = static_cast<std::int32_t>(made.results.size());
  node.primitive = std::make_shared<Operator>(std::move(made));
  const std::int32_t index = record(std::move(node));
  Tensors outputs;
  for (std::int32_t i = 0; i < count; ++i) outputs.push_back(tensor_of({index, i}));
  return outputs;
}

Tensor Exporter::emit(std::string op, const Tensors& operands, const Type& result, Settings settings) {
  return emit(Operator(std::move(op), std::move(settings)), operands, {result})[0];
}

Tensors Exporter::lacking(std::string what, Types results) {
  Operator missing("");
  missing.lack = std::move(what);
  return emit(std::move(missing), {}, std::move(results));
}

const Node* Exporter::producer(const Tensor& x) const {
  return owns(x) ? &graph().producer(Value::from_key(x.symbol().index)) : nullptr;
}

void Exporter::add_symbol(const Tensor& size, const Tensor& scalar) {
  symbol_sizes_.push_back(size);
  symbol_scalars_.push_back(scalar);
}

Tensor Exporter::size(Dim dim) {
  if (!dim.is_symbolic()) return size_of_number(dim);
  if (const auto known = sizes_.find(dim.bits()); known != sizes_.end()) return known->second;
  const auto [op, a, b, is_guarded] = dimensions_->expression(dim);
  if (op == Dim::Op::Symbol) return symbol_sizes_[a.bits()];
  const bool compares = op == Dim::Op::Equal || op == Dim::Op::Less;
  return sizes_[dim.bits()] = compares ? size_of_scalar(scalar(dim)) : combine_sizes(op, size(a), size(b));
}

Tensor Exporter::scalar(Dim dim) {
  if (!dim.is_symbolic()) return Tensor::scalar(dim.bits(), DType::Int64);
  const auto [op, a, b, is_guarded] = dimensions_->expression(dim);
  if (op != Dim::Op::Equal && op != Dim::Op::Less) return scalar_of_size(size(dim));
  return cast(op == Dim::Op::Equal ? equal(scalar(a), scalar(b)) : less(scalar(a), scalar(b)), DType::Int64);
}

Tensors Exporter::with_symbols(Inputs operands) const {
  Tensors all(operands.begin(), operands.end());
  all.append(symbol_scalars_);
  return all;
}

Graph Exporter::region(Inputs examples, Body body) const {
  const std::unique_ptr<Exporter> inner = make_nested();
  inner->dimensions_ = dimensions_;
  inner->line_ = line_;
  const Suspend suspend;
  const Scope scope(*inner);
  Tensors inputs;
  for (const Tensor& example : examples) inputs.push_back(inner->add_input(example.type()));
  const std::size_t own = inputs.size() - symbol_scalars_.size();
  for (const Tensor& symbol : Inputs(inputs).subspan(own))
    inner->add_symbol(inner->size_of_scalar(symbol), symbol);
  return inner->finish(body(*inner, Inputs(inputs).first(own)));
}

std::optional<std::string> first_lack(const Graph& exported) {
  for (const Node& node : exported.nodes) {
    const auto* const made = node.as<Operator>();
    if (made == nullptr) continue;
    if (!made->lack.empty())
      return node.source.file == nullptr
                 ? made->lack
                 : text("{}, at {}:{}", made->lack, node.source.file, node.source.line);
    for (const Graph& inner : made->regions) {
      if (std::optional<std::string> lack = first_lack(inner)) return lack;
    }
  }
  return std::nullopt;
}

Shape with_inferred_size(Shape shape) {
  const bool has_zero = std::ranges::any_of(shape, [](Dim size) { return is_same(size, 0); });
  if (!has_zero && std::ranges::count_if(shape, &Dim::is_symbolic) == 1)
    *std::ranges::find_if(shape, &Dim::is_symbolic) = -1;
  return shape;
}

}  // namespace ascus::io
