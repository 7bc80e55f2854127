#include "runtime/report.h"

#include "core/error.h"
#include "graph/printer.h"
#include "kernel/fused.h"
#include "runtime/compiler.h"
#include "runtime/early_updates.h"

namespace ascus {
namespace {

KernelReport report_kernel(const Node& node) {
  KernelReport kernel{.name = std::string(node.primitive->name()), .results = to_string(node.types)};
  if (node.source.file != nullptr) kernel.source = text("{}:{}", node.source.file, node.source.line);
  const auto* const fused = node.as<Fused>();
  if (fused == nullptr) return kernel;
  for (const Instruction& instruction : fused->program.instructions()) {
    if (instruction.opcode > Opcode::Constant) kernel.instructions.push_back(to_string(instruction.opcode));
  }
  for (const Fused::Output& output : fused->outputs) {
    if (output.fold) kernel.instructions.push_back(text("fold({})", *output.fold));
  }
  return kernel;
}

}  // namespace

std::vector<PassReport> report_passes(const CapturedFunction& function) {
  std::vector<PassReport> reports;
  const auto add = [&](std::string_view pass, const Graph& graph) {
    reports.push_back({std::string(pass), to_string(graph), to_dot(graph)});
  };
  for (const Graph& segment : function.segments()) add("capture", segment);
  if (!function.latest()) return reports;
  optimize(function.latest()->graph(), [&](std::string_view pass, const Graph& graph) {
    if (pass != "capture") add(pass, graph);
  });
  return reports;
}

ExecutionReport report_execution(const CapturedFunction& function) {
  ExecutionReport report;
  if (!function.latest()) return report;
  const CompiledFunction& latest = *function.latest();
  for (const Node& node : latest.graph().nodes) report.traced_ops += node.primitive ? 1 : 0;
  const Executable* const executable = latest.latest_executable().get();
  const Graph in_order = update_early(
      optimize(latest.graph()), executable != nullptr ? executable->updated : std::vector<std::int32_t>());
  for (const Node& node : in_order.nodes) {
    if (node.primitive && node.primitive->as_view() == nullptr) report.kernels.push_back(report_kernel(node));
  }
  if (executable != nullptr) report.arena_bytes = executable->arena_bytes;
  return report;
}

std::vector<NodeReport> report_nodes(const CapturedFunction& function) {
  std::vector<NodeReport> reports;
  for (const Node& node : function.whole().nodes) {
    NodeReport& report = reports.emplace_back(node.constant ? "constant" : "input", node.types);
    if (node.primitive) report.op = Work{node.primitive}.name();
    for (const Value input : node.inputs) report.inputs.push_back(input.node);
    report.source = node.source;
  }
  return reports;
}

}  // namespace ascus
