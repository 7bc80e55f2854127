#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "core/primitive.h"
#include "core/source.h"

namespace ascus {

/// How to compute large values again that follow cheaply from others on a tape, as a rectified BatchNorm
/// does. A tape that has grown large keeps these instead of the values. They are for concrete tensors what
/// `rematerialize` is for a graph.
class Recipes {
 public:
  /// Learns of a recorded op with one result. `saves_operands` says that the tape keeps those anyway.
  void note(const Primitive& primitive, Inputs operands, const Tensor& result, bool saves_operands);

  /// What a tape stores in order to read `value` later: a placeholder, if there is a recipe for it.
  Tensor save(const Tensor& value);
  /// Undoes `save` for the value that had this id.
  Tensor restore(const Tensor& saved, std::uint64_t id);
  /// The backward pass has come to the op that made this value. Another may follow unless `is_final`.
  void pass(std::uint64_t id, bool is_final);

  bool empty() const { return recipes_.empty(); }

 private:
  struct Recipe {
    PrimitivePtr primitive;
    Tensors operands;  ///< Absent where they have recipes themselves.
    SmallVector<std::uint64_t, 4> operand_ids;
    int cost = 0;
    SourceLine source;
    std::optional<std::uint64_t> stamp;  ///< Of the result, as the op left it.
    bool is_saved = false;
    Tensor value;
  };

  struct Program;

  bool is_large() const;
  /// Null if there is none, or `value` may have been written since.
  Recipe* recipe_for(const Tensor& value);
  Tensor value_of(Recipe& recipe);
  /// Appends the steps that lead to a recipe's result, and the tensors that they read.
  void spell_out(const Recipe& recipe, Program& program, Tensors& sources) const;

  std::unordered_map<std::uint64_t, Recipe> recipes_;
  /// A value counts for each op that saves it.
  std::int64_t saved_bytes_ = 0;
};

}  // namespace ascus
