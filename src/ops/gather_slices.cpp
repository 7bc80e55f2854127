#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/dividing.h"
#include "ops/elementwise.h"
#include "ops/gather_family.h"
#include "ops/view.h"

// The sharding rules of the primitives that move elements. Where the indexed axis is cut, each rank serves
// the indices that fall in its rows.

namespace ascus {
namespace {

struct Factors {
  Factors(const Indexing& indexing, std::int64_t rank, std::int64_t index_rank, bool cuts_indices)
      : table(all_axes(rank)), indices(all_axes(index_rank)), picked(table.slice(0, indexing.axis)) {
    for (std::int64_t axis = indexing.batch_dims; axis < index_rank; ++axis) {
      indices[axis] = cuts_indices ? rank + axis : Division::kWhole;
      picked.push_back(indices[axis]);
    }
    picked.append(table.begin() + indexing.axis + 1, table.end());
  }

  Ints table;
  Ints indices;
  Ints picked;
};

struct OwnRows {
  OwnRows(const Indexing& indexing, const Slices& slices) {
    const Tensor& all = slices.inputs[1];
    const auto number = [](std::int64_t value) { return Tensor::scalar(value, DType::Int64); };
    const std::int64_t count = slices.whole_operand[indexing.axis];
    const Tensor wrapped =
        indexing.allows_negative ? where(less(all, number(0)), all + number(count), all) : all;
    const Tensor own = wrapped - number(slices.operand_start[indexing.axis]);
    const auto is_below = [&](const Tensor& x, std::int64_t end) {
      return logical_and(greater_equal(x, number(0)), less(x, number(end)));
    };
    const Tensor is_own = is_below(own, slices.inputs[0].dim(indexing.axis));
    // An index that no rank has stays as it is, to raise its error.
    indices = where(is_own, own, where(is_below(wrapped, count), number(0), all));
    Shape spread(slices.inputs[0].shape().size(), 1);
    std::copy_n(all.shape().begin(), indexing.batch_dims, spread.begin());
    mask = reshape(is_own, indexing.picked(spread, all.shape()));
  }

  Tensor kept(const Tensor& picked) const { return where(mask, picked, scalar_like(picked, 0)); }

  Tensor indices;
  Tensor mask;
};

bool has_all_rows(const Indexing& indexing, const Slices& slices) {
  return slices.inputs[0].dim(indexing.axis) == slices.whole_operand[indexing.axis];
}

}  // namespace

std::optional<Division> Gather::divide(Inputs inputs, const Types& /*results*/) const {
  const Factors factors(indexing, inputs[0].rank(), inputs[1].rank(), true);
  return Division{.operands = {factors.table, factors.indices}, .results = {factors.picked}};
}

Tensors Gather::apply_to(const Slices& slices) const {
  if (has_all_rows(indexing, slices)) return ascus::bind(*this, slices.inputs);
  const OwnRows own(indexing, slices);
  return {own.kept(apply<Gather>({slices.inputs[0], own.indices}, indexing))};
}

std::optional<Division> Scatter::divide(Inputs inputs, const Types& /*results*/) const {
  const bool adds = mode == ScatterMode::Add;
  Factors factors(indexing, inputs[0].rank(), inputs[1].rank(), adds);
  if (!adds) factors.table[indexing.axis] = Division::kWhole;
  return Division{
      .operands = {factors.table, factors.indices, factors.picked}, .results = {factors.table}, .addend = 0};
}

Tensors Scatter::apply_to(const Slices& slices) const {
  if (has_all_rows(indexing, slices)) return ascus::bind(*this, slices.inputs);
  const OwnRows own(indexing, slices);
  return ascus::bind(*this, Tensors{slices.inputs[0], own.indices, own.kept(slices.inputs[2])});
}

std::optional<Division> UpdateSlice::divide(Inputs inputs, const Types& results) const {
  return additive(divide_aligned(inputs, results, narrowed_axes(box, inputs[0].shape())));
}

Tensors UpdateSlice::apply_to(const Slices& slices) const {
  const Tensor& x = slices.inputs[0];
  return {update_slice(x, box_of_slice(box, slices.whole_operand, x.shape()), slices.inputs[1])};
}

}  // namespace ascus
