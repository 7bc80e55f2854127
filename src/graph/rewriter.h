#pragma once

#include <span>
#include <string_view>

#include "core/graph.h"
#include "graph/tracer.h"

namespace ascus {

/// An application that is about to be recorded, and a way to look at what feeds it.
class Match {
 public:
  /// A node of the new graph.
  template <class P>
  struct Found {
    std::shared_ptr<const P> primitive;
    Tensors inputs;

    explicit operator bool() const { return primitive != nullptr; }
    const P* operator->() const { return primitive.get(); }
  };

  Match(const Tracer& tracer, const Primitive& applied, Inputs operands)
      : primitive(applied), inputs(operands), tracer_(tracer) {}

  /// The primitive, if it is a P.
  template <class P>
  const P* as() const {
    return dynamic_cast<const P*>(&primitive);
  }

  /// The node that made `tensor`, if it is a P.
  template <class P>
  Found<P> producer(const Tensor& tensor) const {
    if (!tracer_.owns(tensor)) return {};
    const Node& node = tracer_.graph().producer(Value::from_key(tensor.symbol().index));
    Found<P> found{std::dynamic_pointer_cast<const P>(node.primitive)};
    if (!found) return found;
    for (const Value input : node.inputs) found.inputs.push_back(tracer_.tensor_of(input));
    return found;
  }

  const Primitive& primitive;
  Inputs inputs;

 private:
  const Tracer& tracer_;
};

/// One identity. `apply` returns the replacement, written in ordinary ops, or an absent tensor.
struct Rule {
  std::string_view name;
  Tensor (*apply)(const Match&);
};

/// What one run of the engine does, besides folding constants, CSE and DCE.
struct Rewrite {
  std::span<const Rule> rules;
  /// Whether to leave a composite whole. All are left when this is empty.
  std::function<bool(const Composite&, Inputs)> keeps;
  /// Like a rule, but for any application, with any number of results. It gives none to leave one as it is.
  Tensors (*expand)(const Primitive&, Inputs) = nullptr;
};

/// The rewrite engine: replays the graph into a new one, offering every application to the rules.
/// Replacements are offered too, so one pass reaches a fixed point, in time linear in the graph.
Graph rewrite(const Graph& graph, const Rewrite& how);

}  // namespace ascus
