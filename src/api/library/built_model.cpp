#include "api/library/built_model.h"

#include <chrono>

#include "api/library/engine.h"
#include "core/error.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace mindspore {
namespace {

namespace mindir = ascus::io::mindir;
using ascus::io::Item;
using ascus::io::Items;

std::string output_name(std::size_t position) { return ascus::text("output_{}", position); }

std::vector<MSTensor> tensors_in(const Item& item) {
  std::vector<MSTensor> tensors;
  for (const ascus::Tensor& leaf : ascus::io::leaves_of(item))
    tensors.push_back(from_engine(leaf, output_name(tensors.size())));
  return tensors;
}

/// Only the operands that are tensors.
std::vector<MSTensor> operands_in(Items items) {
  std::erase_if(items, [](const Item& item) {
    return item.as<ascus::Tensor>() == nullptr && item.as<ascus::VariablePtr>() == nullptr;
  });
  return tensors_in(items);
}

Item watched(mindir::Runner& runner, const Items& arguments, const MSKernelCallBack& before,
             const MSKernelCallBack& after) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start;
  return runner.watch(arguments, [&](const mindir::Node& node, const Items& inputs, const Item* result) {
    const double taken =
        result != nullptr ? std::chrono::duration<double, std::milli>(Clock::now() - start).count() : 0;
    const MSKernelCallBack& callback = result != nullptr ? after : before;
    if (callback && !callback(operands_in(inputs), tensors_in(result != nullptr ? *result : Item()),
                              {node.name, node.op, taken}))
      throw ascus::RuntimeError("a callback returned false");
    start = Clock::now();
  });
}

}  // namespace

void Model::Impl::build(const Graph& graph, Context* context) {
  const auto lock = lock_engine();
  const auto chosen = required(Inside::of(graph).get(), "the graph").machine;
  apply_context(context);
  std::vector<ascus::VariablePtr> variables;
  for (const ascus::io::Weight& weight : chosen->model().weights) {
    // Other models may start from the same graph.
    const auto variable =
        std::make_shared<ascus::Variable>(chosen->may_write() ? ascus::copy(weight.value) : weight.value);
    const std::string key = mindir::Model::key_of(weight);
    variables.push_back(group ? group->try_emplace(key, variable).first->second : variable);
    if (variables.back()->type() != weight.value.type())
      throw ascus::ValueError("'{}' is {} in this model, but {} in its group", key, weight.value.type(),
                              variables.back()->type());
  }
  machine = chosen;
  weights = variables;
  runner.emplace(machine, std::move(variables));
  inputs = declared_inputs();
  outputs = outputs_for(inputs);
}

void Model::Impl::configure(const std::string& section, const std::string& key, const std::string& value) {
  if (section == "model_file" && key == "mindir_path") weights_folder = value;
}

mindir::Runner& Model::Impl::built_runner() {
  if (!runner) throw ascus::RuntimeError("the model has not been built");
  return *runner;
}

mindir::Model Model::Impl::current() const {
  const auto lock = lock_engine();
  if (!machine) throw ascus::RuntimeError("the model has not been built");
  mindir::Model model = machine->model();
  for (std::size_t i = 0; i < weights.size(); ++i) model.weights[i].value = weights[i]->read();
  return model;
}

std::vector<MSTensor> Model::Impl::declared_inputs() const {
  std::vector<MSTensor> declared;
  for (const auto& [name, type, encoded] : machine->model().functions[0].arguments) {
    if (!type) throw ascus::NotImplementedError("the model's input '{}' is not a tensor", name);
    declared.push_back(described(*type, name.substr(name.find(':') + 1)));
  }
  return declared;
}

std::vector<MSTensor> Model::Impl::outputs_for(const std::vector<MSTensor>& given) {
  const auto lock = lock_engine();
  ascus::Tensors examples;
  for (const MSTensor& input : given) {
    if (input.ElementNum() < 0) return {};
    const ascus::Type type{dtype_of(input.DataType()),
                           ascus::Shape(input.Shape().begin(), input.Shape().end())};
    ascus::check_addressable(type);
    examples.push_back(ascus::Tensor::placeholder(type));
  }
  std::vector<MSTensor> expected;
  for (const ascus::Type& type : built_runner().result_types(examples).value_or(ascus::Types()))
    expected.push_back(described(type, output_name(expected.size())));
  return expected;
}

std::vector<MSTensor> Model::Impl::predict(const std::vector<MSTensor>& given, const MSKernelCallBack& before,
                                           const MSKernelCallBack& after) {
  auto lock = lock_engine();
  mindir::Runner& ready = built_runner();
  const std::vector<mindir::Argument>& declared = machine->model().functions[0].arguments;
  Items arguments;
  for (const MSTensor& input : given) {
    ascus::Tensor x = to_engine(input);
    // A transformed image has no batch axis.
    const std::optional<ascus::Type>& wanted =
        arguments.size() < declared.size() ? declared[arguments.size()].type : std::nullopt;
    if (wanted && wanted->rank() == x.rank() + 1 && wanted->shape[0] != -2 && wanted->shape[0] <= 1)
      x = ascus::expand_dims(x, 0);
    arguments.emplace_back(x);
  }
  if (before || after) return tensors_in(watched(ready, arguments, before, after));
  return tensors_in(ready.run(arguments, [&](ascus::FunctionRef<void()> launch) {
    if (machine->may_write() || group) {
      launch();
      return;
    }
    lock.unlock();
    const std::unique_ptr<decltype(lock), void (*)(decltype(lock)*)> relock(&lock,
                                                                            [](auto* held) { held->lock(); });
    launch();
  }));
}

}  // namespace mindspore
