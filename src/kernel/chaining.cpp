#include "kernel/chaining.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "graph/whole_graph.h"
#include "kernel/fused.h"
#include "ops/dot.h"
#include "ops/neural_family.h"
#include "ops/view_family.h"

namespace ascus {
namespace {

/// Fewer rows stay in the cache as they are.
constexpr std::int64_t kFewestRows = 512;
/// Wider layers are bound by arithmetic, and their weights would crowd the blocks out of the cache.
constexpr std::int64_t kWidestRow = 128;
constexpr std::int64_t kBlockRows = 96;

/// The axis that counts rows, if there are many narrow ones.
std::optional<std::size_t> row_axis(const Shape& shape) {
  const auto* const longest = std::ranges::max_element(shape);
  if (longest == shape.end() || *longest < kFewestRows || element_count(shape) > *longest * kWidestRow)
    return std::nullopt;
  return longest - shape.begin();
}

Shape with_rows(Shape shape, std::int64_t rows) {
  if (const std::optional<std::size_t> axis = row_axis(shape)) shape[*axis] = rows;
  return shape;
}

Type with_rows(const Type& type, std::int64_t rows) { return {type.dtype, with_rows(type.shape, rows)}; }

bool is_product(const Node& node) { return node.as<Dot>() != nullptr || node.as<Dense>() != nullptr; }

/// Whether the node has no effects, and treats rows in a way that is understood here.
bool is_known(const Node& node) {
  return !node.primitive || is_product(node) || node.as<Fused>() != nullptr || node.as<Gelu>() != nullptr ||
         node.as<GeluGradient>() != nullptr || node.as<Transpose>() != nullptr ||
         node.as<Reshape>() != nullptr;
}

/// How many rows a known node works on block by block; zero if it cannot.
std::int64_t rows_of(const Graph& graph, const Node& node) {
  if (!node.primitive) return 0;
  Types types = node.types;
  for (const Value input : node.inputs) types.push_back(graph.type(input));
  if (const auto* const kernel = node.as<Fused>()) {
    types.push_back({DType::Float32, kernel->domain});
    for (const Fused::Output& output : kernel->outputs) {
      const bool is_sum = output.fold == Opcode::Add && output.type.dtype == DType::Float32;
      if (!row_axis(output.type.shape) && !is_sum) return 0;
    }
  }
  std::int64_t rows = 0;
  for (const Type& type : types) {
    const std::optional<std::size_t> axis = row_axis(type.shape);
    const bool is_small = std::ranges::all_of(type.shape, [](Dim size) { return size <= kWidestRow; }) &&
                          element_count(type.shape) <= kWidestRow * kWidestRow;
    if (element_count(type.shape) == 0 || (axis ? rows != 0 && rows != type.shape[*axis] : !is_small))
      return 0;
    if (axis) rows = type.shape[*axis];
  }
  if (is_product(node) && (types[0].dtype != DType::Float32 || types[0].rank() != 2)) return 0;
  // Results that are laid out by columns would be slow to write, and to read afterwards.
  if (is_product(node) && row_axis(types[0].shape) == 1 && types[0].shape[0] > 1) return 0;
  // Every block of a sum would add the bias again.
  if (node.as<Dense>() != nullptr && !row_axis(types[0].shape)) return 0;
  if (node.as<Reshape>() != nullptr) {
    const auto outer = [](const Shape& shape) {
      const std::optional<std::size_t> axis = row_axis(shape);
      return axis ? element_count(shape.slice(0, *axis)) : Dim(0);
    };
    if (outer(types[0].shape) != outer(types[1].shape)) return 0;
  }
  return rows;
}

PrimitivePtr for_rows(const Node& node, std::int64_t rows) {
  if (const auto* const reshape = node.as<Reshape>())
    return std::make_shared<Reshape>(with_rows(reshape->shape, rows));
  const auto* const whole = node.as<Fused>();
  if (whole == nullptr) return node.primitive;
  auto kernel = std::make_shared<Fused>(*whole);
  kernel->domain = with_rows(kernel->domain, rows);
  for (Fused::Output& output : kernel->outputs) output.type = with_rows(output.type, rows);
  return kernel;
}

PrimitivePtr adder(const Type& type) {
  auto kernel = std::make_shared<Fused>();
  kernel->domain = type.shape;
  const Scalar total = kernel->program.input(0, type.dtype);
  kernel->outputs.push_back({(total + kernel->program.input(1, type.dtype)).index, type, std::nullopt});
  return kernel;
}

/// The nodes of one chain, and the values that cross its border.
struct Links {
  /// A weight that is read both ways is two inputs, each with the layout that suits it.
  using Input = std::pair<std::int64_t, bool>;

  static Input input_of(const Graph& graph, const Node& node, std::size_t position) {
    const auto* const dot = node.as<Dot>();
    const bool turns = position == 1 && (node.as<Dense>() != nullptr || (dot != nullptr && dot->transposed));
    return {node.inputs[position].key(), turns && !row_axis(graph.type(node.inputs[position]).shape)};
  }

  Graph body(const Graph& graph, std::int64_t rows) const {
    Graph block;
    const auto add_input = [&](Value value) {
      return block.inputs.emplace_back(block.append({.types = {with_rows(graph.type(value), rows)}}));
    };
    std::map<Input, Value> outside;
    for (const Input& input : inputs) outside[input] = add_input(Value::from_key(input.first));
    std::unordered_map<std::int64_t, Value> totals;
    for (const Value output : outputs) totals[output.key()] = add_input(output);

    std::unordered_map<std::int64_t, Value> inside;
    for (const std::int32_t member : members) {
      const Node& node = graph.nodes[member];
      Node link{.primitive = for_rows(node, rows), .source = node.source};
      for (const Type& type : node.types) link.types.push_back(with_rows(type, rows));
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const auto made = inside.find(node.inputs[i].key());
        link.inputs.push_back(made != inside.end() ? made->second : outside.at(input_of(graph, node, i)));
      }
      // The output that one of the node's results is added to, if any.
      const auto sum_of = [&](std::int32_t i) -> std::optional<std::int64_t> {
        const auto shared = shared_sums.find(Value{member, i}.key());
        const std::int64_t key = shared != shared_sums.end() ? shared->second : Value{member, i}.key();
        return totals.contains(key) && !row_axis(node.types[i].shape) ? std::optional(key) : std::nullopt;
      };
      const auto* const dot = node.as<Dot>();
      if (const std::optional<std::int64_t> sum = sum_of(0); sum && dot != nullptr) {
        link.primitive = std::make_shared<AddDot>(dot->transposed);
        link.inputs.push_back(totals[*sum]);
        inside[*sum] = totals[*sum] = block.append(std::move(link));
        continue;
      }
      const std::int32_t made = block.append(std::move(link)).node;
      for (std::int32_t i = 0; i < std::ssize(node.types); ++i) {
        inside[Value{member, i}.key()] = {made, i};
        if (const std::optional<std::int64_t> sum = sum_of(i)) {
          inside[*sum] = totals[*sum] = block.append({.primitive = adder(node.types[i]),
                                                      .inputs = {totals[*sum], {made, i}},
                                                      .types = {node.types[i]}});
        }
      }
    }
    for (const Value output : outputs) block.outputs.push_back(inside[output.key()]);
    return block;
  }

  std::vector<std::int32_t> members;
  std::vector<Input> inputs;
  std::vector<Value> outputs;
  /// Sums that are only ever added to each other, and the output that stands for them all.
  std::unordered_map<std::int64_t, std::int64_t> shared_sums;
};

/// Copies the graph in order, but holds back one open chain, and the nodes that must wait for it.
class Chainer {
 public:
  explicit Chainer(const Graph& graph)
      : graph_(graph), moved_(graph), readers_(readers_by_value(graph)), states_(graph.nodes.size()) {}

  Graph run() && {
    for (std::int32_t index = 0; index < std::ssize(graph_.nodes); ++index) place(index);
    close();
    for (const Value input : graph_.inputs) result_.inputs.push_back(moved_[input]);
    for (const Value output : graph_.outputs) result_.outputs.push_back(moved_[output]);
    return std::move(result_);
  }

 private:
  enum class State : std::uint8_t { Copied, Member, Waiting };

  void place(std::int32_t index) {
    const Node& node = graph_.nodes[index];
    const std::int64_t rows = is_known(node) ? rows_of(graph_, node) : 0;
    const auto is_held = [&](Value input) { return states_[input.node] != State::Copied; };
    const auto needs_all_blocks = [&](Value input) {
      return is_held(input) && (states_[input.node] == State::Waiting || !row_axis(graph_.type(input).shape));
    };
    if (!is_known(node) ||
        (rows != 0 && (rows != rows_ || std::ranges::any_of(node.inputs, needs_all_blocks))))
      close();
    const bool follows = std::ranges::any_of(node.inputs, is_held);
    if (rows != 0 && (follows || node.as<View>() == nullptr)) {
      rows_ = rows;
      states_[index] = State::Member;
      members_.push_back(index);
    } else if (follows) {
      states_[index] = State::Waiting;
      waiting_.push_back(index);
    } else {
      copy(index);
    }
  }

  void copy(std::int32_t index) {
    Node node = graph_.nodes[index];
    for (Value& input : node.inputs) input = moved_[input];
    const std::int32_t made = result_.append(std::move(node)).node;
    for (std::int32_t i = 0; i < std::ssize(graph_.nodes[index].types); ++i) moved_[{index, i}] = {made, i};
  }

  /// Whether one product feeds another. An epilogue serves a lone product better.
  bool is_worth_joining() const {
    std::unordered_set<std::int32_t> fed;
    for (const std::int32_t member : members_) {
      const Node& node = graph_.nodes[member];
      const bool is_fed =
          std::ranges::any_of(node.inputs, [&](Value input) { return fed.contains(input.node); });
      if (is_fed && is_product(node)) return true;
      if (is_fed || is_product(node)) fed.insert(member);
    }
    return false;
  }

  void close() {
    if (is_worth_joining()) {
      join(links());
    } else {
      for (const std::int32_t member : members_) copy(member);
    }
    for (const std::int32_t member : std::exchange(members_, {})) states_[member] = State::Copied;
    for (const std::int32_t index : std::exchange(waiting_, {})) {
      states_[index] = State::Copied;
      copy(index);
    }
  }

  /// Whether the node adds up sums of the chain, once each, and is their only reader. The gradient of a
  /// weight that is used several times is such a node.
  bool only_adds_sums(const Node& node) const {
    const auto* const kernel = node.as<Fused>();
    if (kernel == nullptr || kernel->outputs.size() != 1 || kernel->outputs[0].fold ||
        row_axis(kernel->domain))
      return false;
    const std::vector<Instruction>& code = kernel->program.instructions();
    return code.size() + 1 == 2 * node.inputs.size() &&
           std::ranges::count(code, Opcode::Add, &Instruction::opcode) + 1 == std::ssize(node.inputs) &&
           std::ranges::all_of(node.inputs, [&](Value input) {
             return states_[input.node] == State::Member && readers_[input] == 1 &&
                    graph_.type(input) == node.types[0];
           });
  }

  Links links() {
    Links found{members_};
    for (const std::int32_t member : members_) {
      const Node& node = graph_.nodes[member];
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        --readers_[node.inputs[i]];
        if (states_[node.inputs[i].node] != State::Member)
          found.inputs.push_back(Links::input_of(graph_, node, i));
      }
    }
    std::ranges::sort(found.inputs);
    found.inputs.erase(std::ranges::unique(found.inputs).begin(), found.inputs.end());
    std::erase_if(waiting_, [&](std::int32_t index) {
      if (!only_adds_sums(graph_.nodes[index])) return false;
      for (const Value input : graph_.nodes[index].inputs) {
        found.shared_sums[input.key()] = Value{index, 0}.key();
        readers_[input] = 0;
      }
      found.outputs.push_back({index, 0});
      states_[index] = State::Copied;
      return true;
    });
    for (const std::int32_t member : members_) {
      for (std::int32_t i = 0; i < std::ssize(graph_.nodes[member].types); ++i) {
        if (readers_[{member, i}] > 0) found.outputs.push_back({member, i});
      }
    }
    return found;
  }

  void join(const Links& links) {
    auto chained = std::make_shared<Chained>();
    Node node{.primitive = chained, .source = graph_.nodes[members_.back()].source};
    for (const auto& [key, turns] : links.inputs) {
      const Type& type = graph_.type(Value::from_key(key));
      chained->inputs.push_back({type, row_axis(type.shape), turns});
      node.inputs.push_back(moved_[Value::from_key(key)]);
    }
    for (const Value output : links.outputs) {
      chained->outputs.push_back({graph_.type(output), row_axis(graph_.type(output).shape)});
      moved_[output] = {static_cast<std::int32_t>(result_.nodes.size()),
                        static_cast<std::int32_t>(node.types.size())};
      node.types.push_back(graph_.type(output));
    }
    chained->rows = rows_;
    chained->block_rows = kBlockRows;
    chained->body = links.body(graph_, kBlockRows);
    chained->last_body = links.body(graph_, (rows_ - 1) % kBlockRows + 1);
    result_.append(std::move(node));
  }

  const Graph& graph_;
  Graph result_;
  ValueMap<Value> moved_;
  ValueMap<std::int32_t> readers_;
  std::vector<State> states_;
  std::vector<std::int32_t> members_;
  std::vector<std::int32_t> waiting_;
  std::int64_t rows_ = 0;
};

}  // namespace

Types Chained::infer(Inputs /*inputs*/) const {
  Types types;
  for (const Port& output : outputs) types.push_back(output.type);
  return types;
}

Graph chain(const Graph& fused) { return Chainer(fused).run(); }

}  // namespace ascus
