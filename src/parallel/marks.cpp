#include "parallel/marks.h"

#include "core/interpreter.h"
#include "ops/dividing.h"

namespace ascus {

std::optional<Division> Mark::divide(Inputs inputs, const Types& results) const {
  return divide_aligned(inputs, results);
}

Tensors Mark::vjp(const Backward& backward) const {
  Tensors gradients(backward.inputs.size());
  gradients[0] = backward.cotangent();
  return gradients;
}

Tensors Wished::vjp(const Backward& backward) const {
  // A binding wish binds the derivative through the operand that it saves. Its gradient is left free, so that
  // the partial sums from several readers can be added up before the ranks add up theirs.
  if (wish().is_open() || wish().is_binding) return {backward.cotangent()};
  return {apply<Wished>({backward.cotangent()}, strategy, index, true)};
}

Tensor wished(const Tensor& x, const std::shared_ptr<Strategy>& strategy, Wish wish,
              std::int32_t rank_count) {
  if (wish.layout) check_layout(*wish.layout, x.shape(), rank_count, strategy->owner);
  if (wish.counts) {
    Layout any;
    std::int64_t stride = 1;
    for (const std::int64_t count : *wish.counts) {
      const auto bounded = [&](std::int64_t value) {
        return static_cast<std::int32_t>(std::min<std::int64_t>(value, 1 << 30));
      };
      any.axes.push_back({{bounded(count), bounded(stride)}});
      stride = std::int64_t{bounded(stride)} * bounded(count);
    }
    check_layout(any, x.shape(), rank_count, strategy->owner);
  }
  strategy->wishes.push_back(std::move(wish));
  return apply<Wished>({x}, strategy, strategy->wishes.size() - 1, false);
}

}  // namespace ascus
