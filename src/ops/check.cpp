#include "ops/check.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus {

Tensors Check::batch(const Batch& batch) const {
  return {broadcast_to(apply<Check>({all(batch.inputs[0], {0})}, message), {batch.size})};
}

Tensor checked(const Tensor& value, const Tensor& condition, std::string message) {
  if (condition.dtype() != DType::Bool || condition.size() != 1) {
    throw TypeError("a condition must be one Bool, but is {}", condition.type());
  }
  // Selecting on the outcome makes every use of the value wait for the check.
  return where(apply<Check>({reshape(condition, {})}, std::move(message)), value, scalar_like(value, 0));
}

}  // namespace ascus
