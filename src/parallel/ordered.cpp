#include "parallel/ordered.h"

#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/host_call.h"

namespace ascus {
namespace {

template <class List>
List after(typename List::value_type first, List rest) {
  rest.insert_at(0, std::move(first));
  return rest;
}

}  // namespace

Tensors Ordered::operator()(Inputs operands) const {
  const Tensors outputs =
      ascus::bind(*this, after(effects_token()->read(), Tensors(operands.begin(), operands.end())));
  effects_token()->write(outputs[0]);
  return outputs.slice(1, outputs.size());
}

Types Ordered::infer(Inputs inputs) const { return after(inputs[0].type(), result_types(inputs.subspan(1))); }

Tensors Ordered::decompose(Inputs inputs) const {
  return after(Tensor::scalar(true, DType::Bool), run(inputs.subspan(1)));
}

Tensors Ordered::vjp(const Backward& backward) const {
  return after(Tensor(), pull_back(backward.inputs.subspan(1), cotangents_of(backward, 1)));
}

Tensors Ordered::batch(const Batch& batch) const {
  const Tensors all = all_mapped(batch);
  std::vector<Tensors> columns;
  Tensor token = squeeze(narrow(all[0], 0, 0, 1), {0});
  for (std::int64_t item = 0; item < batch.size; ++item) {
    Tensors operands{token};
    for (const Tensor& operand : Inputs(all).subspan(1))
      operands.push_back(squeeze(narrow(operand, 0, item, 1), {0}));
    const Tensors results = ascus::bind(*this, operands);
    token = results[0];
    columns.resize(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) columns[i].push_back(results[i]);
  }
  Tensors stacked;
  for (const Tensors& column : columns) stacked.push_back(stack(column, 0));
  return stacked;
}

}  // namespace ascus
