#pragma once

#include <optional>
#include <vector>

#include "core/graph.h"
#include "graph/printer.h"

namespace ascus {

/// Narrow products and fused kernels that treat many rows independently, or sum over them. All of them run on
/// one block of rows before the next, so what passes between them never leaves the cache.
class Chained final : public Source, public HasRegions {
 public:
  struct Port {
    Type type;
    /// The axis that counts rows. An input without one is read whole, and an output is a sum over blocks.
    std::optional<std::size_t> axis;
    bool is_read_transposed = false;
  };

  std::string_view name() const override { return "chained"; }
  Attributes attributes() const override { return {{"block_rows", block_rows}}; }
  Types infer(Inputs inputs) const override;
  std::vector<const Graph*> regions() const override { return {&body}; }

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::int64_t rows = 0;
  std::int64_t block_rows = 0;
  /// From one block of every input and output to that block of the outputs; sums are carried along.
  Graph body;
  Graph last_body;  ///< The same for the last block, which may be shorter.
};

/// `total + Dot(a, b)`, of Float32 matrices (a, b, total).
struct AddDot final : Source {
  explicit AddDot(bool transpose_right) : transposed(transpose_right) {}
  std::string_view name() const override { return "add_dot"; }
  Attributes attributes() const override { return {{"transposed", transposed}}; }
  Types infer(Inputs inputs) const override { return {inputs[2].type()}; }

  bool transposed;
};

/// Finds the chains of a fused graph.
Graph chain(const Graph& fused);

}  // namespace ascus
