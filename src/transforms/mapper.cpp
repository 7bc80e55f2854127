#include "transforms/mapper.h"

#include <ranges>

#include "core/error.h"
#include "ops/batching.h"
#include "ops/host_call.h"
#include "ops/reduce.h"

namespace ascus {

Tensor Mapper::item_of(const Tensor& batch) const {
  if (batch.rank() == 0 || batch.dim(0) != size_) {
    throw ValueError("vmap: every mapped axis must have size {}, but one leads {}", size_, batch.type());
  }
  return Tensor::abstract({batch.dtype(), batch.shape().slice(1, batch.shape().size())}, {serial()}, batch);
}

Tensor Mapper::batch_of(const Tensor& item) const {
  return owns(item) ? item.inner() : broadcast_to(item, prepend(size_, item.shape()));
}

void Mapper::run(FunctionRef<void()> function) {
  try {
    const Scope scope(*this);
    function();
  } catch (...) {
    undo_mapped_writes();
    throw;
  }
  if (undo_mapped_writes()) {
    throw ValueError("vmap: a mapped value was assigned to a tensor or Parameter that is not mapped");
  }
}

Tensors Mapper::process(const Primitive& primitive, Inputs inputs) {
  Mask mapped;
  Tensors batches;
  for (const Tensor& input : inputs) {
    mapped.push_back(owns(input));
    batches.push_back(mapped.back() ? input.inner() : input);
  }
  if (!mapped.contains(true)) return ascus::bind(primitive, inputs);

  const auto* const composite = primitive.as_composite();
  // Errors should speak of the shapes that the user sees.
  if (composite == nullptr) primitive.infer(inputs);
  Tensors outputs;
  for (const Tensor& output : primitive.batch({batches, mapped, size_})) outputs.push_back(item_of(output));
  if (!outputs.empty() || composite == nullptr) return outputs;

  const Scope scope(*this);
  // A decomposition may return an operand as it is, but every result needs an id of its own.
  for (const Tensor& output : composite->decompose(inputs)) outputs.push_back(identity(output));
  return outputs;
}

void Mapper::before_write(Variable& variable) {
  if ((variable.serial() < serial() || variable.is_state()) && !owns(variable.peek())) {
    written_.emplace_back(variable.shared_from_this(), variable.peek());
  }
}

bool Mapper::undo_mapped_writes() {
  bool escaped = false;
  for (const auto& [variable, before] : std::views::reverse(written_)) {
    if (!owns(variable->peek())) continue;
    const bool is_token = variable == effects_token();
    variable->rebind(is_token ? any(variable->peek().inner(), {0}) : before);
    escaped = escaped || !is_token;
  }
  return escaped;
}

Tensors map_over_first_axis(Inputs batches, FunctionRef<Tensors(Inputs)> function) {
  Mapper mapper(batches[0].dim(0));
  Tensors items;
  for (const Tensor& batch : batches) items.push_back(mapper.item_of(batch));
  Tensors results;
  mapper.run([&] { results = function(items); });
  for (Tensor& result : results) {
    if (result) result = mapper.batch_of(result);
  }
  return results;
}

}  // namespace ascus
