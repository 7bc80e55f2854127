#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/models/item.h"
#include "runtime/captured_function.h"

namespace ascus::io {

struct Weight {
  std::string name;  ///< Empty for state that is no Parameter, such as a random key.
  Tensor value;
};

/// A captured function with the values of its state: what is exported, or quantized.
struct Program {
  /// `names` has one for each variable of the function's state. `fixed` are the values of its last arguments,
  /// which become weights. Results beyond those in `nesting` are dropped.
  static Program from(const CapturedFunction& function, const std::vector<std::string>& names, Item nesting,
                      Inputs fixed = {});

  std::size_t argument_count() const { return graph.inputs.size() - weights.size(); }
  std::size_t result_count() const { return graph.outputs.size() - written.size() - symbols.observed_count; }
  /// The graph for these arguments' sizes, without its observed outputs. Throws if it is not for them.
  Graph graph_for(Inputs arguments) const;

  /// Takes the arguments, then the weights. Gives the results, the new values of `written`, and the values of
  /// the observed symbols.
  Graph graph;
  std::vector<Weight> weights;
  std::vector<std::size_t> written;
  CapturedFunction::Symbols symbols;
  /// How the results are nested in tuples; its leaves mean nothing.
  Item nesting;
  /// Which of the weights is really the token that orders checks and prints.
  std::optional<std::size_t> token;
};

/// As `replay`, but `apply` stands in for `bind`, and sees which node it applies.
Tensors walk(const Graph& graph, Inputs inputs,
             FunctionRef<Tensors(std::int32_t node, Inputs operands)> apply);

}  // namespace ascus::io
