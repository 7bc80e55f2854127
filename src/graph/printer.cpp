#include "graph/printer.h"

#include "core/element.h"
#include "core/error.h"

namespace ascus {
namespace {

template <class Range, class Show>
std::string join(const Range& items, const Show& show) {
  std::string joined;
  for (const auto& item : items) joined += (joined.empty() ? "" : ", ") + show(item);
  return joined;
}

std::string indented(std::string_view lines) {
  std::string shifted;
  for (const char character : lines) {
    if (shifted.empty() || shifted.back() == '\n') shifted += "    ";
    shifted += character;
  }
  return shifted;
}

std::string show_constant(const Tensor& constant) {
  if (constant.size() != 1 || constant.dtype() > DType::Float64) return "constant";
  return visit_numeric(constant.dtype(), [&]<class T>() {
    return text("constant {:.9g}", convert_element<double>(*constant.data<T>()));
  });
}

}  // namespace

std::string describe(const Primitive& primitive) {
  const std::string settings = join(primitive.attributes(), [](const Attribute& attribute) {
    return std::visit([&](const auto& value) { return text("{}={}", attribute.name, value); },
                      attribute.value);
  });
  return settings.empty() ? std::string(primitive.name()) : text("{}{{{}}}", primitive.name(), settings);
}

std::string to_string(const Types& types) {
  return join(types, [](const Type& type) { return to_string(type); });
}

std::string to_dot(const Graph& graph) {
  std::string lines = "digraph {\n  node [shape=box];\n";
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    const std::string_view source = node.constant ? "constant" : "input";
    lines += text("  n{} [label=\"{}\\n{}\"];\n", index, node.primitive ? node.primitive->name() : source,
                  node.types);
    for (const Value input : node.inputs) lines += text("  n{} -> n{};\n", input.node, index);
  }
  for (const Value output : graph.outputs) lines += text("  n{} -> results;\n", output.node);
  return lines + "}\n";
}

std::string to_string(const Graph& graph) {
  const auto name = [&](Value value) {
    return graph.producer(value).types.size() == 1 ? text("%{}", value.node)
                                                   : text("%{}.{}", value.node, value.index);
  };
  std::string lines = text(
      "graph({}):\n", join(graph.inputs, [&](Value v) { return text("{}: {}", name(v), graph.type(v)); }));
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    if (node.is_input()) continue;
    lines += text("  %{}: {} = ", index, node.types);
    lines += node.constant ? show_constant(node.constant)
                           : text("{}({})", describe(*node.primitive), join(node.inputs, name));
    lines += node.source.file != nullptr ? text("  # {}:{}\n", node.source.file, node.source.line) : "\n";
    if (const auto* const nesting = node.as<HasRegions>()) {
      for (const Graph* region : nesting->regions()) lines += indented(to_string(*region));
    }
  }
  return lines + text("  return {}\n", join(graph.outputs, name));
}

}  // namespace ascus
