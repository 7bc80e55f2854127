#pragma once

#include <cstdint>
#include <vector>

#include "core/primitive.h"
#include "core/source.h"

namespace ascus {

/// Result `index` of a node.
struct Value {
  std::int32_t node = 0;
  std::int32_t index = 0;

  std::int64_t key() const { return std::int64_t{node} << 32 | index; }
  static Value from_key(std::int64_t key) {
    return {static_cast<std::int32_t>(key >> 32), static_cast<std::int32_t>(key)};
  }
  bool operator==(const Value&) const = default;
};
using Values = SmallVector<Value, 4>;

/// An application of a primitive, a constant, or (with neither) an input of the graph.
struct Node {
  PrimitivePtr primitive;
  Tensor constant;
  Values inputs;
  Types types;
  SourceLine source;

  bool is_input() const { return !primitive && !constant; }
  /// The primitive, if it is a P.
  template <class P>
  const P* as() const {
    return dynamic_cast<const P*>(primitive.get());
  }
};

/// A pure function in SSA form. Every node comes after those it reads.
struct Graph {
  std::vector<Node> nodes;
  std::vector<Value> inputs;
  std::vector<Value> outputs;

  const Node& producer(Value value) const { return nodes[value.node]; }
  const Type& type(Value value) const { return nodes[value.node].types[value.index]; }

  /// Returns the node's first result.
  Value append(Node node) {
    nodes.push_back(std::move(node));
    return {static_cast<std::int32_t>(nodes.size() - 1), 0};
  }
};

/// A T for every value of a graph that has stopped growing.
template <class T>
class ValueMap {
 public:
  explicit ValueMap(const Graph& graph) {
    first_.reserve(graph.nodes.size());
    std::size_t count = 0;
    for (const Node& node : graph.nodes) first_.push_back(std::exchange(count, count + node.types.size()));
    entries_.resize(count);
  }

  T& operator[](Value value) { return entries_[first_[value.node] + value.index].value; }
  const T& operator[](Value value) const { return entries_[first_[value.node] + value.index].value; }

 private:
  /// Wrapped, so that a map of bools hands out real references.
  struct Entry {
    T value{};
  };

  std::vector<std::size_t> first_;
  std::vector<Entry> entries_;
};

}  // namespace ascus
