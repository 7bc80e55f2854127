#include "io/mindir/runner.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "runtime/capture.h"

namespace ascus::io::mindir {
namespace {

struct ValueNeeded {};

/// A result of its own, which neither a later write nor the caller's can share.
Item detached(const Item& item) {
  if (item.as<VariablePtr>() != nullptr) return copy(item.tensor());
  if (item.as<Items>() == nullptr) return item;
  Items parts;
  for (const Item& part : item.items()) parts.push_back(detached(part));
  return parts;
}

}  // namespace

std::int64_t example_size(std::int64_t axis, int attempt) {
  constexpr std::array<std::int64_t, kExampleAttempts> kOfBatch{3, 7, 6, 8};
  constexpr std::array<std::int64_t, kExampleAttempts> kOfOthers{11, 64, 4, 256};
  return axis == 0 ? kOfBatch.at(attempt) : kOfOthers.at(attempt);
}

Runner::Runner(std::shared_ptr<const Machine> machine, std::vector<VariablePtr> weights, Fallback fallback)
    : machine_(std::move(machine)), weights_(std::move(weights)), fallback_(std::move(fallback)) {}

void Runner::check(const Items& arguments) const {
  const std::vector<Argument>& declared = machine_->model().functions[0].arguments;
  if (arguments.size() != declared.size())
    throw ValueError("the model takes {} input(s), but got {}", declared.size(), arguments.size());
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const std::optional<Type>& wanted = declared[i].type;
    if (!wanted) continue;
    const Type given = arguments[i].tensor().type();
    if (given.dtype != wanted->dtype)
      throw TypeError("input {} of the model is {}, but got {}", i, *wanted, given);
    if (wanted->shape == Shape{-2}) continue;
    // As in MindSpore, another batch size works if no constant depends on it. One that we wrote may.
    const bool is_strict = machine_->model().producer == "Ascus";
    const auto fits = [&](Dim size, Dim fixed) { return !is_strict || fixed < 0 || size == fixed; };
    if (!std::ranges::equal(given.shape, wanted->shape, fits))
      throw ValueError("input {} of the model is {}, but got {}", i, *wanted, given);
  }
}

std::vector<VariablePtr> Runner::stand_ins() const {
  std::vector<VariablePtr> variables;
  variables.reserve(weights_.size());
  for (const VariablePtr& weight : weights_) variables.push_back(std::make_shared<Variable>(weight->peek()));
  return variables;
}

Runner::Compiled Runner::capture(Inputs examples, const std::vector<Axes>& dynamic_axes,
                                 std::span<const VariablePtr> weights) const {
  // A weight that is written becomes state at the first try.
  Compiled made;
  bool needs_value = false;
  const auto give_up = [&](std::string_view /*op*/) {
    needs_value = true;
    throw ValueNeeded();
  };
  try {
    while (!made.function) {
      Capture capture({give_up});
      Items arguments;
      for (std::size_t i = 0; i < examples.size(); ++i) {
        arguments.emplace_back(capture.add_argument(Tensor::placeholder(examples[i].type()),
                                                    dynamic_axes.empty() ? Axes() : dynamic_axes[i]));
      }
      const Item result = machine_->run(arguments, weights, fallback_);
      const Tensors leaves = leaves_of(result);
      const Tensors blanks(leaves.size(), Tensor::scalar(false, DType::Bool));
      Inputs rest = blanks;
      made = {capture.compile(leaves), with_leaves(result, rest)};
    }
  } catch (...) {
    // A fallback's language may have turned it into an exception of its own.
    if (!needs_value) throw;
    return {};
  }
  return made;
}

Runner::Compiled Runner::compile(Inputs arguments) {
  if (has_constant_weights_) {
    const std::vector<VariablePtr> constants = stand_ins();
    Compiled compiled = capture(arguments, {}, constants);
    if (std::ranges::none_of(constants, &Variable::is_state)) return compiled;
    has_constant_weights_ = false;
  }
  for (const VariablePtr& weight : weights_) weight->mark_as_state();
  return capture(arguments, {}, weights_);
}

Runner::Compiled Runner::compiled_for(Inputs arguments) {
  Signature weights_key;
  for (const VariablePtr& weight : weights_) {
    const Tensor& value = weight->read();
    require_concrete(value, "a model");
    const std::optional<std::uint64_t> stamp = value.storage()->stamp();
    // NumPy may write to it unseen.
    has_constant_weights_ = has_constant_weights_ && stamp;
    if (has_constant_weights_)
      weights_key.add(
          Ints{static_cast<std::int64_t>(value.id()), static_cast<std::int64_t>(stamp.value_or(0))});
  }
  if (!has_constant_weights_) weights_key = {};
  if (std::exchange(weights_key_, weights_key) != weights_key)
    compiled_ = LruCache<Compiled>(kSignaturesKept);
  Signature key;
  for (const Tensor& argument : arguments) key.add(argument.type());
  return compiled_.get(key, [&] { return compile(arguments); });
}

Item Runner::watch(const Items& arguments, const Watcher& watcher) {
  check(arguments);
  return detached(machine_->run(arguments, weights_, fallback_, watcher));
}

Item Runner::run(const Items& arguments, CompiledFunction::Launcher launcher) {
  check(arguments);
  const auto is_tensor = [](const Item& item) { return item.as<Tensor>() != nullptr; };
  if (Interpreter::top() == nullptr && std::ranges::all_of(arguments, is_tensor)) {
    const Tensors tensors = Item(arguments).tensors();
    const Compiled compiled = compiled_for(tensors);
    if (const std::optional<Tensors> results =
            compiled.function ? compiled.function->call(tensors, launcher) : std::nullopt) {
      Inputs rest = *results;
      return with_leaves(compiled.nesting, rest);
    }
  }
  return detached(machine_->run(arguments, weights_, fallback_));
}

std::optional<Types> Runner::result_types(Inputs examples) {
  check(Item::tuple(examples).items());
  const Compiled compiled = compiled_for(examples);
  if (!compiled.function) return std::nullopt;
  const Graph& graph = compiled.function->whole();
  Types types;
  for (const Value output : std::span(graph.outputs).first(leaves_of(compiled.nesting).size()))
    types.push_back(graph.type(output));
  return types;
}

Program Runner::program() const {
  const std::vector<VariablePtr> weights = stand_ins();
  for (const VariablePtr& weight : weights) weight->mark_as_state();
  for (int attempt = 0;; ++attempt) {
    Tensors examples;
    std::vector<Axes> dynamic_axes;
    for (const Argument& argument : machine_->model().functions[0].arguments) {
      if (!argument.type || argument.type->shape == Shape{-2})
        throw NotImplementedError("the model's input '{}' is not a tensor of a known rank", argument.name);
      Type type = *argument.type;
      Axes& axes = dynamic_axes.emplace_back();
      for (std::int64_t axis = 0; axis < type.rank(); ++axis) {
        if (type.shape[axis] >= 0) continue;
        type.shape[axis] = example_size(axis, attempt);
        axes.push_back(axis);
      }
      examples.push_back(Tensor::placeholder(type));
    }
    Compiled compiled;
    try {
      compiled = capture(examples, dynamic_axes, weights);
    } catch (const Error&) {
      if (attempt + 1 == kExampleAttempts) throw;
      continue;
    }
    if (!compiled.function) {
      throw NotImplementedError(
          "the course of this model depends on its values, so it can be run but not converted. Export it "
          "from its Cell.");
    }
    std::vector<std::string> names;
    for (const VariablePtr& variable : compiled.function->state()) {
      const auto position = static_cast<std::size_t>(std::ranges::find(weights, variable) - weights.begin());
      names.push_back(position < weights.size() ? Model::key_of(machine_->model().weights[position]) : "");
    }
    return Program::from(*compiled.function, names, compiled.nesting);
  }
}

}  // namespace ascus::io::mindir
