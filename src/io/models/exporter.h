#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/scalar.h"
#include "graph/tracer.h"
#include "io/models/program.h"
#include "parallel/bucket.h"

namespace ascus::io {

/// An operator of a model file, as the primitive of a node. An exported graph has no other kind.
struct Operator final : Source {
  explicit Operator(std::string kind, Settings chosen = {})
      : op(std::move(kind)), settings(std::move(chosen)) {}

  std::string_view name() const override { return op; }
  Types infer(Inputs /*inputs*/) const override { return results; }

  std::string op;
  Settings settings;
  Types results;
  /// The last inputs of each are the node's last `captured_count` operands.
  std::vector<Graph> regions;
  std::size_t captured_count = 0;
  /// If not empty, why the format has no such operator. That is an error only if a result is needed.
  std::string lack;
};

/// Turns a program into a graph of Operators, by running it as an interpreter. A format says how it spells
/// a few primitives, and the base instructions. The rest become those through io/models/portable.h, their
/// formulas or their decompositions.
class Exporter : public Tracer {
 public:
  /// The graph takes the arguments and then the weights, and gives the results and then the new values of the
  /// weights that are written. With `keeps_writes` false, it gives the results alone.
  Graph translate(const Program& program, bool keeps_writes);

  Tensors process(const Primitive& primitive, Inputs inputs) final;
  Value value_of(const Tensor& tensor) final;
  /// Applies a primitive without asking `spell`; no tensors if that takes the last resort.
  Tensors lower(const Primitive& primitive, Inputs inputs);

 protected:
  using Body = FunctionRef<Tensors(Exporter& inner, Inputs)>;

  /// Another of the same format, for a region.
  virtual std::unique_ptr<Exporter> make_nested() const = 0;
  /// The format's own way to apply a primitive; no tensors where it has none.
  virtual Tensors spell(const Primitive& primitive, Inputs inputs) = 0;
  /// The last resort.
  virtual Tensors spell_rare(const Primitive& primitive, Inputs inputs) = 0;
  virtual Tensor instruction(Opcode opcode, Inputs operands, const Type& result) = 0;
  /// `regions` are for true and for false.
  virtual Tensors branch(const Tensor& condition, std::vector<Graph> regions, Inputs captured,
                         const Types& results) = 0;
  /// As `while_loop`; the first `results.size()` operands are carried.
  virtual Tensors loop(const Graph& body, Inputs operands, const Types& results) = 0;

  // A size is held in whatever the format computes shapes with.
  virtual Tensor size_of_axis(const Tensor& x, std::int64_t axis) = 0;
  virtual Tensor size_of_number(std::int64_t number) = 0;
  virtual Tensor size_of_scalar(const Tensor& scalar) = 0;
  virtual Tensor scalar_of_size(const Tensor& size) = 0;
  /// For the four operations of arithmetic and the remainder.
  virtual Tensor combine_sizes(Dim::Op op, const Tensor& a, const Tensor& b) = 0;

  Tensors emit(Operator made, Inputs operands, Types results);
  Tensor emit(std::string op, const Tensors& operands, const Type& result, Settings settings = {});
  /// Results that are an error to need.
  Tensors lacking(std::string what, Types results);
  /// The node that made a tensor; null for a constant.
  const Node* producer(const Tensor& x) const;

  Tensor size(Dim dim);
  /// The operands, and then the symbols' values, which every region needs.
  Tensors with_symbols(Inputs operands) const;
  /// Translates `body` apart. The graph takes inputs like `examples`, which end as `with_symbols` does.
  Graph region(Inputs examples, Body body) const;

 private:
  Tensors choose(const Tensor& index, std::span<const Graph* const> branches, Inputs operands,
                 const Types& results);
  Tensor expand_formula(const Primitive& primitive, Inputs inputs);
  Tensor scalar(Dim dim);
  void add_symbol(const Tensor& size, const Tensor& scalar);
  /// True, or an error when the model runs.
  Tensor passes(const std::vector<Dim>& guards);

  const Dimensions* dimensions_ = nullptr;
  SourceLine line_;
  Tensors symbol_sizes_;
  Tensors symbol_scalars_;
  std::unordered_map<std::int64_t, Tensor> sizes_;
  BucketsInTurn buckets_;
};

/// The first thing that the graph needs and its format lacks, with the line that needs it.
std::optional<std::string> first_lack(const Graph& exported);

/// Whether two sizes are the same number or the same expression. Unlike `==`, it sets no guard.
inline bool is_same(Dim a, Dim b) { return a.bits() == b.bits(); }

/// `shape` with -1 for its one symbolic size, if it has just one.
Shape with_inferred_size(Shape shape);

}  // namespace ascus::io
