#include "io/onnx/writer.h"

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <set>

#include "core/error.h"
#include "io/models/message.h"
#include "io/onnx/onnx_exporter.h"

// The numbers of the fields are those of onnx.proto.

namespace ascus::io::onnx {
namespace {

constexpr std::int64_t kIrVersion = 8;
constexpr unsigned kPermissions = S_IRUSR | S_IWUSR;
/// Runtimes must read smaller tensors, such as shapes, before they look at any other file.
constexpr std::int64_t kSmallestExternal = 1024;
constexpr std::int64_t kExternalAlignment = 4096;

enum AttributeKind : std::uint8_t { kFloat = 1, kInt = 2, kString = 3, kGraph = 5, kInts = 7 };

Message attribute(const std::string& name, const Item& item) {
  Message made;
  made.string(1, name);
  if (const auto* const number = item.as<double>())
    return made.single(2, static_cast<float>(*number)).number(20, kFloat);
  if (const auto* const word = item.as<std::string>()) return made.string(4, *word).number(20, kString);
  if (item.as<Items>() == nullptr) return made.number(3, item.integer()).number(20, kInt);
  for (const std::int64_t number : item.integers()) made.number(8, number);
  return made.number(20, kInts);
}

class Writer {
 public:
  Writer(const std::string& path, const Program& program, const Options& options)
      : data_path_(path + ".data"), program_(program), options_(options) {}

  Message main_graph(const Graph& graph) {
    Message made;
    std::vector<std::string> inputs = names_for(options_.input_names, "input", program_.argument_count());
    const std::vector<std::string> outputs = names_for(options_.output_names, "output", graph.outputs.size());
    for (std::size_t i = 0; i < program_.symbols.argument_axes.size(); ++i) {
      const auto [argument, axis] = program_.symbols.argument_axes[i];
      axis_names_[graph.type(graph.inputs[argument]).shape[axis].bits()] =
          i < options_.axis_names.size() ? options_.axis_names[i]
                                         : text("{}_axis_{}", inputs[argument], axis);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i)
      made.message(11, described(inputs[i], graph.type(graph.inputs[i])));
    add_weights(made, graph, inputs);
    add_body(made, graph, inputs, outputs);
    return made;
  }

  void write_external_data(const Poll& poll) const {
    if (external_.empty()) return;
    AtomicFile file(data_path_, {.poll = poll});
    for (const Tensor& tensor : external_) {
      write_elements(file, tensor);
      const std::int64_t bytes = byte_count(tensor.type());
      file.write(std::string(round_up(bytes, kExternalAlignment) - bytes, '\0'));
    }
    file.commit(kPermissions);
  }

 private:
  std::vector<std::string> names_for(std::vector<std::string> given, std::string_view kind,
                                     std::size_t count) {
    if (given.size() > count)
      throw ValueError("got {} {} names, but the model has {} {}(s)", given.size(), kind, count, kind);
    while (given.size() < count) given.push_back(text("{}_{}", kind, given.size()));
    for (const std::string& name : given) {
      if (name.empty() || !taken_.insert(name).second)
        throw ValueError("the {} name '{}' is empty or used twice", kind, name);
    }
    return given;
  }

  std::string fresh(const std::string& stem) {
    std::string name = stem;
    while (name.empty() || !taken_.insert(name).second) name = text("{}_{}", stem, ++counts_[stem]);
    return name;
  }

  Message described(const std::string& name, const Type& type) const {
    Message shape;
    for (const Dim size : type.shape) {
      Message dim;
      if (!size.is_symbolic()) dim.number(1, size);
      if (const auto known = axis_names_.find(size.bits()); known != axis_names_.end())
        dim.string(2, known->second);
      shape.message(1, dim);
    }
    Message tensor;
    tensor.number(1, element_code(type.dtype)).message(2, shape);
    return Message().string(1, name).message(2, Message().message(1, tensor));
  }

  Message stored(const std::string& name, const Tensor& tensor) {
    Message made;
    for (const Dim size : tensor.shape()) made.number(1, size);
    made.number(2, element_code(tensor.dtype())).string(8, name);
    const std::int64_t bytes = byte_count(tensor.type());
    if (!is_external_ || bytes < kSmallestExternal) return made.elements(9, tensor);
    const auto add = [&](const char* key, const std::string& value) {
      made.message(13, Message().string(1, key).string(2, value));
    };
    add("location", std::filesystem::path(data_path_).filename());
    add("offset", std::to_string(external_bytes_));
    add("length", std::to_string(bytes));
    external_.push_back(tensor);
    external_bytes_ += round_up(bytes, kExternalAlignment);
    return made.number(14, 1);
  }

  void add_weights(Message& made, const Graph& graph, std::vector<std::string>& inputs) {
    std::int64_t bytes = 0;
    std::vector<bool> is_read(graph.nodes.size());
    for (const Node& node : graph.nodes) {
      if (node.constant) bytes += byte_count(node.types[0]);
      for (const Value input : node.inputs) is_read[input.node] = true;
    }
    for (const Value output : graph.outputs) is_read[output.node] = true;
    for (const Weight& weight : program_.weights) bytes += byte_count(weight.value.type());
    is_external_ = bytes > options_.most_inline_bytes;
    for (const auto& [given, value] : program_.weights) {
      const bool is_needed = is_read[graph.inputs[inputs.size()].node];
      const std::string& name = inputs.emplace_back(fresh(given.empty() ? "state" : given));
      if (!is_needed) continue;
      if (options_.stores_weights || given.empty()) made.message(5, stored(name, value));
      if ((options_.lists_weights || !options_.stores_weights) && !given.empty())
        made.message(11, described(name, value.type()));
    }
  }

  void add_body(Message& made, const Graph& graph, const std::vector<std::string>& inputs,
                const std::vector<std::string>& outputs) {
    ValueMap<std::string> names(graph);
    for (std::size_t i = 0; i < inputs.size(); ++i) names[graph.inputs[i]] = inputs[i];
    for (std::int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
      const Node& node = graph.nodes[index];
      if (node.constant) made.message(5, stored(names[{index, 0}] = fresh("constant"), node.constant));
      const auto* const applied = node.as<Operator>();
      if (applied == nullptr || applied->op == kAbsent) continue;
      std::vector<std::string> operands;
      for (const Value input : node.inputs) operands.push_back(names[input]);
      std::vector<std::string> results;
      results.reserve(node.types.size());
      for (std::int32_t i = 0; i < std::ssize(node.types); ++i)
        results.push_back(names[{index, i}] = fresh(applied->op));
      made.message(1, node_for(*applied, operands, results));
    }
    // An output may be an input, or the same value as another.
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      made.message(1, node_for(Operator("Identity"), {names[graph.outputs[i]]}, {outputs[i]}));
      made.message(12, described(outputs[i], graph.type(graph.outputs[i])));
    }
    made.string(2, fresh("graph"));
  }

  Message node_for(const Operator& applied, const std::vector<std::string>& operands,
                   const std::vector<std::string>& results) {
    const std::span<const std::string> all = operands;
    Message made;
    for (const std::string& name : all.first(all.size() - applied.captured_count)) made.string(1, name);
    for (const std::string& name : results) made.string(2, name);
    made.string(3, results[0]).string(4, applied.op);
    for (const auto& [name, item] : applied.settings) made.message(5, attribute(name, item));
    for (std::size_t i = 0; i < applied.regions.size(); ++i) {
      const char* const branch = i == 0 ? "then_branch" : "else_branch";
      Message inner = subgraph(applied.regions[i], all.last(applied.captured_count));
      made.message(5, Message()
                          .string(1, applied.op == "Loop" ? "body" : branch)
                          .message(6, std::move(inner))
                          .number(20, kGraph));
    }
    return made;
  }

  /// It reads what it captures by the outer graph's names.
  Message subgraph(const Graph& graph, std::span<const std::string> captured) {
    Message made;
    std::vector<std::string> inputs;
    for (const Value input : std::span(graph.inputs).first(graph.inputs.size() - captured.size()))
      made.message(11, described(inputs.emplace_back(fresh("carried")), graph.type(input)));
    inputs.insert(inputs.end(), captured.begin(), captured.end());
    std::vector<std::string> outputs(graph.outputs.size());
    for (std::string& name : outputs) name = fresh("result");
    add_body(made, graph, inputs, outputs);
    return made;
  }

  std::string data_path_;
  const Program& program_;
  const Options& options_;
  std::set<std::string> taken_;
  std::map<std::string, std::int64_t> counts_;
  std::map<std::int64_t, std::string> axis_names_;
  bool is_external_ = false;
  std::vector<Tensor> external_;
  std::int64_t external_bytes_ = 0;
};

}  // namespace

void write(const std::string& path, const Program& program, const Options& options, const Poll& poll) {
  for (const std::size_t position : program.written) {
    if (const std::string& name = program.weights[position].name; !name.empty())
      throw NotImplementedError(
          "ONNX cannot express a write to the Parameter '{}'. Call set_train(False) first.", name);
  }
  const Graph graph = OnnxExporter().translate(program, false);
  if (const std::optional<std::string> lack = first_lack(graph))
    throw NotImplementedError("ONNX cannot express {}", *lack);
  Writer writer(path, program, options);
  Message model;
  model.number(1, kIrVersion).string(2, "Ascus").string(3, options.producer_version);
  model.message(7, writer.main_graph(graph)).message(8, Message().string(1, "").number(2, kOpset));
  if (model.size() > kLongestMessage)
    throw ValueError("the ONNX graph takes {} bytes without its weights", model.size());
  AtomicFile file(path, {.poll = poll});
  model.write_to(file);
  writer.write_external_data(poll);
  file.commit(kPermissions);
}

}  // namespace ascus::io::onnx
