#include "ops/search.h"

#include "core/dimensions.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

/// For a mask that is known to be true at `count` positions.
class TruePositions final : public Composite {
 public:
  explicit TruePositions(Dim count) : count_(count) {}
  std::string_view name() const override { return "true_positions"; }
  Attributes attributes() const override { return {{"count", count_}}; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<TruePositions>(sizes(count_));
  }
  Staging staging() const override { return Staging::Deferred; }
  bool is_differentiable() const override { return false; }
  Types infer(Inputs /*inputs*/) const override { return {{DType::Int64, {count_}}}; }

  Tensors decompose(Inputs inputs) const override {
    const Tensor mask = inputs[0].packed();
    const Tensor positions = Tensor::empty(infer(inputs)[0]);
    const std::int64_t size = mask.size();
    const std::int64_t count = count_;
    const bool* const flags = mask.data<bool>();
    auto* const next = positions.data<std::int64_t>();
    for (std::int64_t i = 0, found = 0; i < size && found < count; ++i) {
      // Writing every candidate costs less than branching on the mask.
      next[found] = i;
      found += static_cast<std::int64_t>(flags[i]);
    }
    return {positions};
  }

 private:
  Dim count_;
};

}  // namespace

Tensor true_positions(const Tensor& mask) {
  if (mask.dtype() != DType::Bool) throw TypeError("a mask must be Bool, but is {}", mask.type());
  return apply<TruePositions>({mask}, size_from(sum(mask, all_axes(mask.shape().size())), "size"));
}

}  // namespace ascus
