#include "ops/scatter_into.h"

#include <array>

#include "core/backend.h"
#include "core/interpreter.h"
#include "core/strides.h"
#include "ops/coordinates.h"
#include "ops/elementwise.h"
#include "ops/gather_family.h"

namespace ascus {
namespace {

/// Below this many elements, copying the whole tensor costs less than making a kernel.
constexpr std::int64_t kWorthPatching = 1 << 14;

/// Runs the kernel with `x` as both its operand and its result; false if it cannot be run so.
bool patch(const Tensor& x, const Tensor& indices, const Tensor& updates, const Scatter& scatter) {
  const std::int64_t axis = scatter.indexing.axis;
  // Every index is checked before any element is written.
  const Tensor positions = flat_positions(expand_dims(indices, -1), {x.dim(axis)}, true);
  // A copy, since the updates may be a view of `x`.
  const Tensor values = row_major_copy(
      broadcast_to(cast(updates, x.dtype()), scatter.indexing.picked(x.shape(), indices.shape())));
  const Operands operands{Operand::of(x), Operand::of(positions), Operand::of(values)};
  Lowering lowering{operands, {operands[0]}};
  const KernelPtr kernel = backend().lower(scatter, lowering);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!same_strides(operands[i].type.shape, operands[i].strides, lowering.inputs[i].strides)) return false;
  }
  if (!kernel->may_overwrite(0, 0)) return false;
  Device* const device = active_device();
  const Block scratch(kernel->scratch_bytes(), device);
  x.storage()->prepare_write();
  const std::array addresses{x.address_on(device), positions.address_on(device), values.address_on(device),
                             x.address_on(device)};
  kernel->run(addresses.data(), scratch.data());
  return true;
}

}  // namespace

void scatter_into(Variable& target, const Shape& shape, const Tensor& indices, const Tensor& updates,
                  ScatterMode mode, std::int64_t axis) {
  const Tensor whole = target.read();
  const Tensor x = reshape(whole, shape);
  // Whatever is unusual, or wrong, takes the general way, which has the checks.
  const bool is_plain = Interpreter::top() == nullptr && x.is_concrete() && indices.is_concrete() &&
                        updates.is_concrete() && x.storage() == whole.storage() &&
                        x.dtype() < DType::Complex64 && axis >= 0 && axis < x.rank();
  if (is_plain && x.size() >= kWorthPatching && is_contiguous(x.shape(), x.strides()) &&
      patch(x, indices, updates, Scatter({axis}, mode, true))) {
    return;
  }
  target.write(reshape(scatter(x, indices, updates, mode, axis), whole.shape()));
}

}  // namespace ascus
