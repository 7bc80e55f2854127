#include "ops/located_maxima.h"

#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/elementwise.h"
#include "ops/window_family.h"

namespace ascus {

Tensors max_pool_with_positions(const Tensor& x, const Shape& window, const Sliding& sliding) {
  require_floating(x, "max_pool");
  const Tensors found = ascus::bind(*std::make_shared<MaxPool>(window, sliding), Tensors{widen(x)});
  return {cast(found[0], x.dtype()), found[1]};
}

}  // namespace ascus
