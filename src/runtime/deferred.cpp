#include "runtime/deferred.h"

#include <algorithm>

#include "core/error.h"
#include "core/interpreter.h"
#include "core/strides.h"

namespace ascus {
namespace {

/// A tensor over memory that belongs to the executable.
Tensor borrowed(std::byte* address, const Operand& operand, Device* device) {
  const auto [before, bytes] = operand.reach();
  auto storage = device != nullptr ? std::make_shared<Storage>(*device, address - before, bytes)
                                   : std::make_shared<Storage>(address - before, bytes, nullptr);
  return Tensor::over(std::move(storage), operand.type, operand.strides,
                      before / itemsize(operand.type.dtype));
}

class DeferredKernel final : public Kernel {
 public:
  DeferredKernel(const Composite& composite, Lowering operands)
      : composite_(std::static_pointer_cast<const Composite>(composite.shared_from_this())),
        operands_(std::move(operands)) {}

  void run(std::byte* const* addresses, std::byte* /*scratch*/) const override {
    Tensors inputs;
    for (const Operand& input : operands_.inputs) inputs.push_back(borrowed(*addresses++, input, device_));
    const Interpreter::Suspend suspend;
    const Tensors results = composite_->decompose(inputs);
    for (std::size_t i = 0; i < results.size(); ++i) {
      ensure(results[i].type() == operands_.outputs[i].type, "a deferred op gave a result of another type");
      copy_into(borrowed(addresses[i], operands_.outputs[i], device_), results[i]);
    }
  }

 private:
  std::shared_ptr<const Composite> composite_;
  Lowering operands_;
  Device* device_ = active_device();
};

}  // namespace

Tensors run_decomposition(const Composite& composite, Inputs inputs) {
  const Interpreter::Suspend suspend;
  Tensors results = composite.decompose(inputs);
  for (Tensor& result : results) {
    // A loop that makes no turn returns its operands, but only a view's results may share their memory.
    const bool is_shared = composite.staging() == Composite::Staging::Deferred &&
                           std::ranges::find(inputs, result.storage(), &Tensor::storage) != inputs.end();
    result = is_shared ? row_major_copy(result) : result.renamed();
  }
  return results;
}

KernelPtr lower_deferred(const Composite& composite, Lowering& lowering) {
  for (Operand& output : lowering.outputs) output.strides = contiguous_strides(output.type.shape);
  return std::make_shared<DeferredKernel>(composite, lowering);
}

}  // namespace ascus
