#include "graph/simplify.h"

#include <array>

#include "core/element.h"
#include "core/strides.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise_family.h"
#include "ops/gather_family.h"
#include "ops/view_family.h"

namespace ascus {
namespace {

/// The most that one element may cost for it to be computed again under each slice of a stencil.
/// Costlier ones are computed once, a band at a time: see kernel/banding.h.
constexpr int kStencilBudget = 2;

Tensor drop_identity(const Match& m) {
  const auto* const cast = m.as<Cast>();
  const bool is_copy = cast != nullptr && cast->dtype == m.inputs[0].dtype();
  return is_copy || m.as<Identity>() != nullptr ? m.inputs[0] : Tensor();
}

Tensor merge_reshapes(const Match& m) {
  const auto* const outer = m.as<Reshape>();
  if (outer == nullptr) return {};
  const auto inner = m.producer<Reshape>(m.inputs[0]);
  return inner ? reshape(inner.inputs[0], outer->shape) : Tensor();
}

Tensor merge_transposes(const Match& m) {
  const auto* const outer = m.as<Transpose>();
  if (outer == nullptr) return {};
  const auto inner = m.producer<Transpose>(m.inputs[0]);
  return inner ? transpose(inner.inputs[0], select(inner->permutation, outer->permutation)) : Tensor();
}

/// (a b)' = b' a', which is written in the order in which it will be read. May change rounding.
Tensor transpose_product(const Match& m) {
  const auto* const outer = m.as<Transpose>();
  if (outer == nullptr || outer->permutation.size() != 2) return {};
  const auto dot = m.producer<Dot>(m.inputs[0]);
  if (!dot) return {};
  return apply<Dot>({dot->transposed ? dot.inputs[1] : swapaxes(dot.inputs[1], 0, 1), dot.inputs[0]}, true);
}

/// The parts are written in the order that the reshape needs, which saves it a copy.
Tensor transpose_before_concatenating(const Match& m) {
  const auto* const outer = m.as<Reshape>();
  if (outer == nullptr) return {};
  const auto turn = m.producer<Transpose>(m.inputs[0]);
  auto joined = turn ? m.producer<Concatenate>(turn.inputs[0]) : Match::Found<Concatenate>();
  if (!joined) return {};
  for (Tensor& part : joined.inputs) part = transpose(part, turn->permutation);
  return reshape(concatenate(joined.inputs, inverse_permutation(turn->permutation)[joined->axis]),
                 outer->shape);
}

/// The smallest tensor that broadcasts to `x`, as far as can be seen.
Tensor unbroadcast(const Match& m, const Tensor& x) {
  if (const auto broadcast = m.producer<Broadcast>(x)) return broadcast.inputs[0];
  if (!x.is_concrete() || x.size() == 0 || !repeats_elements(x.shape(), x.strides())) return x;
  Box box = Box::whole(x.shape());
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.strides()[axis] == 0) box.sizes[axis] = 1;
  }
  return slice(x, box);
}

/// f(broadcast(x)) = broadcast(f(x))
Tensor compute_before_broadcast(const Match& m) {
  if (m.as<Elementwise>() == nullptr) return {};
  Tensors operands;
  bool shrank = false;
  for (const Tensor& input : m.inputs) {
    operands.push_back(unbroadcast(m, input));
    shrank = shrank || operands.back().shape() != input.shape();
  }
  return shrank ? broadcast_to(ascus::bind(m.primitive, operands)[0], m.primitive.infer(m.inputs)[0].shape)
                : Tensor();
}

bool is_real_one(const Tensor& x) {
  if (!x.is_concrete() || x.size() != 1 || is_complex(x.dtype())) return false;
  return visit_numeric(x.dtype(), [&]<class T>() { return convert_element<double>(*x.data<T>()) == 1; });
}

/// x * 1 = 1 * x = x / 1 = x
Tensor drop_unit_factor(const Match& m) {
  const auto* const op = m.as<Elementwise>();
  if (op == nullptr || m.inputs.size() != 2) return {};
  const bool multiplies = op->instruction() == Opcode::Multiply;
  Tensor kept;
  if (multiplies && is_real_one(m.inputs[0])) kept = m.inputs[1];
  if ((multiplies || op->instruction() == Opcode::Divide) && is_real_one(m.inputs[1])) kept = m.inputs[0];
  return kept ? broadcast_to(kept, op->infer(m.inputs)[0].shape) : kept;
}

/// Spends `budget` on the elementwise ops that lead to `x`; false if it runs out.
bool affords(const Match& m, const Tensor& x, int& budget) {
  const auto op = m.producer<Elementwise>(x);
  if (!op) return true;
  budget -= std::max(op->cost(), 1);
  return budget >= 0 && std::ranges::all_of(op.inputs, [&](const Tensor& operand) {
           return operand.shape() != x.shape() || affords(m, operand, budget);
         });
}

/// slice(f(x)) = f(slice(x)). A stencil then reads shifted views of its inputs, and fuses into one kernel.
Tensor slice_before_computing(const Match& m) {
  const auto* const cut = m.as<Slice>();
  if (cut == nullptr) return {};
  const Tensor& whole = m.inputs[0];
  const auto op = m.producer<Elementwise>(whole);
  int budget = kStencilBudget;
  if (!op || 2 * element_count(cut->box.sizes) <= whole.size() || !affords(m, whole, budget)) return {};
  Tensors operands;
  for (const Tensor& operand : op.inputs) {
    operands.push_back(operand.size() == 1 ? operand : slice(broadcast_to(operand, whole.shape()), cut->box));
  }
  return ascus::bind(*op.primitive, operands)[0];
}

/// A scatter that cannot fail may write into state in place, as into a decoder's cache, and keeps no
/// optimizer step waiting. Gathering from the valid positions checks the indices and makes them count from
/// zero, and CSE does that once for all the scatters that share them.
Tensor check_before_scattering(const Match& m) {
  const auto* const op = m.as<Scatter>();
  if (op == nullptr || op->is_checked || op->indexing.batch_dims != 0) return {};
  Shape line(op->indexing.axis, 1);
  line.push_back(m.inputs[0].dim(op->indexing.axis));
  // The positions must cost much less than the copy that they save.
  if (m.inputs[0].size() <= 8 * line.back()) return {};
  const Tensor checked = apply<Gather>({reshape(iota(line.back()), line), m.inputs[1]}, op->indexing);
  return apply<Scatter>({m.inputs[0], reshape(checked, m.inputs[1].shape()), m.inputs[2]}, op->indexing,
                        op->mode, true);
}

constexpr std::array kRules{
    Rule{"drop-identity", drop_identity},
    Rule{"merge-reshapes", merge_reshapes},
    Rule{"merge-transposes", merge_transposes},
    Rule{"transpose-product", transpose_product},
    Rule{"transpose-before-concatenating", transpose_before_concatenating},
    Rule{"compute-before-broadcast", compute_before_broadcast},
    Rule{"drop-unit-factor", drop_unit_factor},
    Rule{"slice-before-computing", slice_before_computing},
    Rule{"check-before-scattering", check_before_scattering},
};

}  // namespace

std::span<const Rule> simplification_rules() { return kRules; }

}  // namespace ascus
