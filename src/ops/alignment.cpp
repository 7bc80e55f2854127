#include "ops/alignment.h"

#include <limits>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/composite.h"
#include "ops/elementwise.h"
#include "ops/order.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();

Shape all_but_last(const Tensor& x) { return x.shape().slice(0, x.rank() - 1); }

/// For each move, the value of the node that it leaves; `outside` where there is none.
Tensor origins(const Tensor& nodes, std::int64_t reach, double outside) {
  const Ints none(nodes.shape().size(), 0);
  Ints before = none;
  before[nodes.rank() - 2] = 1;
  before[nodes.rank() - 1] = reach - 1;
  const Tensor earlier = narrow(pad(nodes, before, none, outside), -2, 0, nodes.dim(-2));
  Tensors shifted;
  for (std::int64_t k = 0; k < reach; ++k)
    shifted.push_back(narrow(earlier, -1, reach - 1 - k, nodes.dim(-1)));
  return stack(shifted, -1);
}

Tensors logarithmic_vjp(const Backward& backward) {
  const Tensor& sums = backward.outputs[0];
  const Tensor& moves = backward.inputs[1];
  const Tensor unreached = equal(sums, scalar_like(sums, kNever));
  const Tensor level = where(unreached, scalar_like(sums, 0), sums);
  const Tensor started = exp(backward.inputs[0] - level);
  const Tensor moved = exp(moves + origins(sums, moves.dim(-1), kNever) - expand_dims(level, -1));
  // The shares of a node add up to one but for rounding, which would compound from step to step.
  const Tensor total = where(unreached, scalar_like(sums, 1), started + sum(moved, {-1}));
  const Tensor shares = moved / expand_dims(total, -1);
  const Tensor flow = apply<PathSums>({backward.cotangent(), shares}, PathSums::Form::Transposed);
  return {flow * started / total, expand_dims(flow, -1) * shares};
}

}  // namespace

Tensors PathSums::vjp(const Backward& backward) const {
  if (form == Form::Logarithmic) return logarithmic_vjp(backward);
  const Tensor& moves = backward.inputs[1];
  const bool is_forward = form == Form::Linear;
  const Tensor flow =
      apply<PathSums>({backward.cotangent(), moves}, is_forward ? Form::Transposed : Form::Linear);
  if (!backward.wanted[1]) return {flow, {}};
  const Tensor& arriving = is_forward ? flow : backward.outputs[0];
  const Tensor& leaving = is_forward ? backward.outputs[0] : flow;
  return {flow, expand_dims(arriving, -1) * origins(leaving, moves.dim(-1), 0)};
}

Tensors PathSums::batch(const Batch& batch) const { return ascus::bind(*this, all_mapped(batch)); }

Tensors EditDistance::batch(const Batch& batch) const { return ascus::bind(*this, all_mapped(batch)); }

Tensor log_path_sums(const Tensor& starts, const Tensor& moves) {
  require_floating(moves, "log_path_sums");
  if (moves.rank() < 3 || moves.dim(-1) == 0) {
    throw ValueError("log_path_sums: moves must be [..., steps, states, reach], but are {}", moves.type());
  }
  const Tensor wide = widen(moves);
  const Tensor all_starts = broadcast_to(cast(starts, wide.dtype()), all_but_last(moves));
  return cast(apply<PathSums>({all_starts, wide}, PathSums::Form::Logarithmic), moves.dtype());
}

Tensor edit_distance(const Tensor& a, const Tensor& b, const Tensor& a_lengths, const Tensor& b_lengths) {
  require_ordered(a, "edit_distance");
  require_ordered(b, "edit_distance");
  if (a.rank() == 0 || b.rank() == 0 || all_but_last(a) != all_but_last(b)) {
    throw ValueError("edit_distance: {} and {} must differ only in their last axes", a.type(), b.type());
  }
  const DType common = is_inexact(a.dtype()) || is_inexact(b.dtype()) ? DType::Float64 : DType::Int64;
  const auto per_row = [&](const Tensor& lengths) {
    return broadcast_to(cast(lengths, DType::Int64), all_but_last(a));
  };
  return apply<EditDistance>({cast(a, common), cast(b, common), per_row(a_lengths), per_row(b_lengths)});
}

}  // namespace ascus
