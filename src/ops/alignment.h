#pragma once

#include <cstdint>

#include "core/primitive.h"

// Dynamic programmes that align one sequence with another.
namespace ascus {

/// The logarithm of the total weight of the paths that reach each node of a lattice [..., steps, states].
///
/// A path begins at any node, with the log-weight in `starts`. `moves` [..., steps, states, reach] holds at
/// `[t, s, k]` the log-weight of going to node `(t, s)` from `(t - 1, s - k)`. Minus infinity forbids either.
Tensor log_path_sums(const Tensor& starts, const Tensor& moves);

/// The Int64 count of insertions, deletions and replacements between rows of `a` [..., m] and `b` [..., n],
/// of which only the first `a_lengths` and `b_lengths` [...] elements count.
Tensor edit_distance(const Tensor& a, const Tensor& b, const Tensor& a_lengths, const Tensor& b_lengths);

/// (starts, moves), both Float32 or both Float64: y[t, s] = starts[t, s] + sum of moves[t, s, k] * y[t - 1,
/// s - k]. The three forms are closed under differentiation.
struct PathSums final : Primitive {
  enum class Form : std::uint8_t {
    Logarithmic,  ///< Operands and result are logarithms.
    Linear,
    Transposed,  ///< Linear, with every move followed backwards.
  };

  explicit PathSums(Form chosen) : form(chosen) {}
  std::string_view name() const override { return "path_sums"; }
  Attributes attributes() const override { return {{"form", static_cast<std::int64_t>(form)}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  Saves saves() const override { return Saves::Both; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;

  Form form;
};

/// (a, b, a_lengths, b_lengths). The sequences are both Int64 or both Float64, and the lengths Int64.
struct EditDistance final : Primitive {
  std::string_view name() const override { return "edit_distance"; }
  Types infer(Inputs inputs) const override { return {inputs[2].type()}; }
  bool is_differentiable() const override { return false; }
  Tensors vjp(const Backward& backward) const override { return Tensors(backward.inputs.size()); }
  Tensors batch(const Batch& batch) const override;
};

}  // namespace ascus
