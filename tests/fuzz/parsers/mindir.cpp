#include <algorithm>

#include "api/initialize.h"
#include "core/allocator.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "core/interrupt.h"
#include "io/mindir/reader.h"
#include "io/mindir/runner.h"
#include "ops/creation.h"
#include "runtime/evaluator.h"
#include "target.h"

// A model is a program, and may rightly ask for any amount of time and memory. So it runs on a budget.

namespace ascus::fuzz {
namespace {

constexpr std::int64_t kMostElements = 1 << 12;
constexpr std::int64_t kMostOps = 5000;
std::int64_t ops_left = 0;

bool is_large(const Type& type) {
  Dim count = 1;
  for (const Dim size : type.shape) count *= std::max<Dim>(size, 1);
  return count > kMostElements;
}

void stop_loops() { throw RuntimeError("over budget"); }

Tensors evaluate_on_a_budget(const Primitive& primitive, Inputs inputs) {
  if (--ops_left < 0 || std::ranges::any_of(inputs, is_large, &Tensor::type) ||
      std::ranges::any_of(primitive.infer(inputs), is_large))
    throw RuntimeError("over budget");
  return evaluate(primitive, inputs);
}

Tensors examples_for(const io::mindir::Function& function) {
  Tensors examples;
  for (const io::mindir::Argument& argument : function.arguments) {
    Type type = argument.type.value_or(Type());
    for (Dim& size : type.shape) size = size < 0 ? Dim(2) : size;
    if (is_large(type)) throw RuntimeError("over budget");
    examples.push_back(full(type, true));
  }
  return examples;
}

}  // namespace

void parse(std::string_view bytes) {
  [[maybe_unused]] static const bool is_ready = [] {
    initialize();
    set_evaluator(evaluate_on_a_budget);
    set_interrupt_check(stop_loops);
    limit_memory(std::int64_t{256} << 20);
    return true;
  }();
  io::InputFile file = io::InputFile::in_memory("input", bytes);
  const auto machine = linked(io::mindir::read(file, std::nullopt, {}), file.path());
  std::vector<VariablePtr> weights;
  for (const io::Weight& weight : machine->model().weights)
    weights.push_back(std::make_shared<Variable>(weight.value));
  io::mindir::Runner runner(machine, weights);
  ops_left = kMostOps;
  const Tensors examples = examples_for(machine->model().functions[0]);
  // Watched, it runs MindSpore's operators one by one; traced, it takes our shortcuts for them.
  runner.watch(io::Item::tuple(examples).items(), [](const auto&, const auto&, const auto*) {});
  runner.result_types(examples);
}

}  // namespace ascus::fuzz
