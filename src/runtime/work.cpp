#include "runtime/work.h"

#include <algorithm>

#include "core/error.h"
#include "graph/tracer.h"
#include "graph/whole_graph.h"
#include "kernel/chaining.h"
#include "kernel/epilogue.h"
#include "kernel/finishing.h"
#include "kernel/fused.h"

namespace ascus {
namespace {

std::string name_of(const Primitive& primitive) {
  if (const auto* const product = dynamic_cast<const FinishedProduct*>(&primitive))
    return text("{} + {}", product->product->name(), name_of(*product->epilogue));
  if (const auto* const conv = dynamic_cast<const FinishedConv*>(&primitive))
    return std::string(conv->conv.name());
  if (primitive.name() == "pullback" || primitive.name() == "host_call") {
    const auto label = std::get<std::string>(primitive.attributes()[0].value);
    return primitive.name() == "pullback" ? label + "_gradient" : "host:" + label;
  }
  const auto* const fused = dynamic_cast<const Fused*>(&primitive);
  if (fused == nullptr) return std::string(primitive.name());
  std::vector<std::string> words;
  const auto mention = [&](std::string word) {
    if (std::ranges::find(words, word) == words.end()) words.push_back(std::move(word));
  };
  for (const Instruction& instruction : fused->program.instructions()) {
    if (instruction.opcode > Opcode::Constant) mention(to_string(instruction.opcode));
  }
  for (const Fused::Output& output : fused->outputs) {
    if (output.fold) mention(text("fold {}", *output.fold));
  }
  std::string listed;
  for (const std::string& word : words) listed += listed.empty() ? word : ", " + word;
  return text("fused({})", listed);
}

double flops_of(const Primitive& primitive, Inputs operands);

double flops_of(const Graph& graph) {
  double total = 0;
  for (const Node& node : graph.nodes) {
    if (node.primitive) total += flops_of(*node.primitive, placeholders(graph, node.inputs));
  }
  return total;
}

double flops_of(const Primitive& primitive, Inputs operands) {
  if (std::ranges::any_of(operands, [](const Tensor& x) { return x.size() == 0; })) return 0;
  if (const auto* const finished = dynamic_cast<const FinishedProduct*>(&primitive))
    return flops_of(*finished->product, operands.first(finished->product->name() == "dense" ? 3 : 2));
  if (dynamic_cast<const AddDot*>(&primitive) != nullptr)
    return 2 * static_cast<double>(operands[2].size()) * static_cast<double>(operands[0].dim(-1));
  if (const auto* const chained = dynamic_cast<const Chained*>(&primitive))
    return flops_of(chained->body) * static_cast<double>(chained->rows) /
           static_cast<double>(chained->block_rows);
  if (const double own = primitive.divide(operands, primitive.infer(operands)).value_or(Division()).flops;
      own > 0)
    return own;
  const Composite* const composite = primitive.as_composite();
  if (composite == nullptr || composite->staging() == Composite::Staging::Deferred) return 0;
  return flops_of(trace([&](Inputs inputs) { return composite->decompose(inputs); }, operands));
}

}  // namespace

WorkPtr Work::of(const Primitive& primitive, Inputs inputs) {
  Work work{.primitive = primitive.shared_from_this(), .results = primitive.infer(inputs)};
  for (const Tensor& input : inputs) work.operands.push_back(input.type());
  return std::make_shared<const Work>(std::move(work));
}

std::string Work::name() const { return primitive ? name_of(*primitive) : "copy"; }

double Work::flops() const {
  Tensors placeholders;
  for (const Type& type : operands) placeholders.push_back(Tensor::placeholder(type));
  return primitive ? flops_of(*primitive, placeholders) : 0;
}

}  // namespace ascus
