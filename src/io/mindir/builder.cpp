#include "io/mindir/builder.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/error.h"
#include "io/mindir/mindir_exporter.h"

namespace ascus::io::mindir {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kMain = "main";
/// Of the operators that we write, those whose settings are attributes.
constexpr auto kClassic = std::to_array<std::string_view>({"MakeTuple",
                                                           "TupleGetItem",
                                                           "Partial",
                                                           "Switch",
                                                           "Load",
                                                           "UpdateState",
                                                           "Depend",
                                                           "TensorToScalar",
                                                           "Conv2D",
                                                           "Conv3D",
                                                           "Conv2DTranspose",
                                                           "MaxPool",
                                                           "MaxPool3D",
                                                           "Sort",
                                                           "Softplus",
                                                           "Rint",
                                                           "Mod",
                                                           "TruncateDiv",
                                                           "BitwiseAnd",
                                                           "BitwiseOr",
                                                           "BitwiseXor",
                                                           "Imag",
                                                           "ComplexAbs",
                                                           "TensorScatterUpdate",
                                                           "TensorScatterAdd",
                                                           "TensorScatterMul",
                                                           "TensorScatterMax",
                                                           "TensorScatterMin"});

class Builder {
 public:
  Model build(const Program& program, const Graph& graph, const Names& input_names) {
    model_.functions.emplace_back();
    Function main{std::string(kMain)};
    Names inputs;
    for (std::size_t i = 0; i < program.argument_count(); ++i) {
      inputs.push_back(unique(i < input_names.size() ? input_names[i] : text("input_{}", i)));
      main.arguments.push_back({inputs.back(), declared(graph.type(graph.inputs[i]))});
    }
    Names written;
    for (const std::size_t position : program.written) {
      if (position != program.token) written.push_back(weight(program, position));
    }
    // Reading a weight and writing it are ordered by a token.
    const std::string start = written.empty() ? "" : constant(main, Token());
    for (std::size_t i = 0; i < program.weights.size(); ++i) {
      const bool is_written = std::ranges::count(program.written, i) > 0;
      if (i == program.token) {
        inputs.emplace_back();
      } else {
        inputs.push_back(is_written ? add(main, "Load", {weight(program, i), start}) : weight(program, i));
      }
    }
    const Names outputs = add_body(main, graph, inputs);
    std::span<const std::string> rest = outputs;
    std::string result = nested(main, program.nesting, rest);
    if (!written.empty()) {
      std::string token = add(main, "UpdateState", {start, add(main, "MakeTuple", outputs)});
      for (std::size_t i = 0; i < written.size(); ++i) {
        const std::string write =
            add(main, "Assign", {written[i], rest[i], token}, {{"side_effect_mem", true}});
        token = add(main, "UpdateState", {token, write});
      }
      result = add(main, "Depend", {result, token});
    }
    main.outputs = {result};
    model_.functions[0] = std::move(main);
    return std::move(model_);
  }

 private:
  static Type declared(Type type) {
    for (Dim& size : type.shape) size = size.is_symbolic() ? Dim(-1) : size;
    return type;
  }

  std::string unique(const std::string& stem) {
    std::string name = text("{}:{}", kMain, stem);
    while (!taken_.insert(name).second) name = text("{}:{}_{}", kMain, stem, count_++);
    return name;
  }

  std::string fresh(std::string_view stem) { return text("{}#{}", stem, count_++); }

  const std::string& weight(const Program& program, std::size_t position) {
    std::string& name = weight_names_[position];
    if (name.empty()) {
      const auto& [given, value] = program.weights[position];
      name = unique(given.empty() ? "state" : given);
      model_.weights.push_back({name, value});
    }
    return name;
  }

  std::string add(Function& function, const std::string& op, Names inputs, Settings attributes = {}) {
    const bool is_functional = std::ranges::count(kClassic, op) == 0 && !op.starts_with(kOwnPrefix);
    return function.nodes
        .emplace_back(Node{fresh(op), op, "", std::move(inputs), std::move(attributes), is_functional})
        .name;
  }

  std::string call(Function& function, const std::string& callee, Names inputs) {
    return function.nodes.emplace_back(Node{fresh("call"), "", callee, std::move(inputs)}).name;
  }

  std::string constant(Function& function, Item value) {
    return add(function, "Constant", {}, {{"value", std::move(value)}});
  }

  std::string one_or_tuple(Function& function, const Names& values) {
    return values.size() == 1 ? values[0] : add(function, "MakeTuple", values);
  }

  std::string nested(Function& function, const Item& nesting, std::span<const std::string>& rest) {
    if (nesting.as<Items>() == nullptr)
      return leaves_of(nesting).empty() ? constant(function, nesting)
                                        : std::exchange(rest, rest.subspan(1))[0];
    Names parts;
    for (const Item& part : nesting.items()) parts.push_back(nested(function, part, rest));
    return add(function, "MakeTuple", parts);
  }

  Names add_body(Function& function, const Graph& graph, const Names& inputs) {
    ValueMap<std::string> names(graph);
    for (std::size_t i = 0; i < inputs.size(); ++i) names[graph.inputs[i]] = inputs[i];
    const auto names_of = [&](const auto& values) {
      Names found;
      for (const Value value : values) found.push_back(names[value]);
      return found;
    };
    for (std::int32_t index = 0; index < std::ssize(graph.nodes); ++index) {
      const ascus::Node& node = graph.nodes[index];
      if (node.constant) names[{index, 0}] = constant(function, node.constant);
      if (const auto* const applied = node.as<Operator>())
        names[{index, 0}] = add_operator(function, *applied, names_of(node.inputs));
    }
    return names_of(graph.outputs);
  }

  std::string add_operator(Function& function, const Operator& applied, const Names& operands) {
    if (applied.op == kCall)
      return call(function, add_function(applied.regions[0], applied.settings.at("shortcut")), operands);
    if (applied.op == kLoop) return call(function, add_loop(applied.regions[0]), operands);
    if (applied.op != kBranch) return add(function, applied.op, operands, applied.settings);
    return choose(function, operands[0], add_function(applied.regions[0]), add_function(applied.regions[1]),
                  {operands.begin() + 1, operands.end()});
  }

  std::string choose(Function& function, const std::string& condition, const std::string& if_true,
                     const std::string& if_false, Names operands) {
    operands.insert(operands.begin(), if_true);
    const std::string first = add(function, "Partial", operands);
    operands[0] = if_false;
    return call(function, add(function, "Switch", {condition, first, add(function, "Partial", operands)}),
                {});
  }

  /// One with the arguments of `graph`, whose names go into `inputs`.
  Function begin(std::string_view stem, const Graph& graph, Names& inputs) {
    Function function{fresh(stem)};
    inputs.clear();
    for (const Value input : graph.inputs) {
      inputs.push_back(text("{}:{}", function.name, inputs.size()));
      function.arguments.push_back({inputs.back(), declared(graph.type(input))});
    }
    return function;
  }

  std::string end(Function function, const std::string& result) {
    function.outputs = {result};
    return model_.functions.emplace_back(std::move(function)).name;
  }

  std::string add_function(const Graph& graph, Item shortcut = {}) {
    Names inputs;
    Function function = begin("function", graph, inputs);
    function.shortcut = std::move(shortcut);
    const std::string result = one_or_tuple(function, add_body(function, graph, inputs));
    return end(std::move(function), result);
  }

  /// The head chooses between the exit and the body, which ends by calling the head.
  std::string add_loop(const Graph& graph) {
    Names of_head;
    Function head = begin("loop", graph, of_head);
    Names inputs;
    Function body = begin("body", graph, inputs);
    std::ranges::copy(add_body(body, graph, inputs), inputs.begin());
    const std::string again = call(body, head.name, inputs);
    Function exit = begin("exit", graph, inputs);
    inputs.resize(graph.outputs.size());
    const std::string carried = one_or_tuple(exit, inputs);
    const std::string chosen = choose(head, of_head[0], body.name, exit.name, of_head);
    end(std::move(body), again);
    end(std::move(exit), carried);
    return end(std::move(head), chosen);
  }

  Model model_{.producer = "Ascus", .form = kForm};
  std::set<std::string> taken_;
  std::map<std::size_t, std::string> weight_names_;
  std::int64_t count_ = 0;
};

}  // namespace

Model build(const Program& program, const std::vector<std::string>& input_names, std::string version) {
  const Graph graph = MindirExporter().translate(program, true);
  if (const std::optional<std::string> lack = first_lack(graph))
    throw NotImplementedError("MindIR cannot express {}", *lack);
  Model model = Builder().build(program, graph, input_names);
  model.version = std::move(version);
  return model;
}

}  // namespace ascus::io::mindir
