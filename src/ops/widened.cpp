#include "ops/widened.h"

#include "core/interpreter.h"
#include "ops/dividing.h"
#include "ops/elementwise.h"
#include "ops/window_family.h"

namespace ascus {

Attributes Widened::attributes() const {
  Attributes all{{"product", std::string(product->name())}};
  all.append(product->attributes());
  return all;
}

PrimitivePtr Widened::resized(const Sizes& sizes) const {
  const PrimitivePtr inner = product->resized(sizes);
  return inner ? std::make_shared<Widened>(inner) : nullptr;
}

Tensors Widened::decompose(Inputs inputs) const {
  return {cast(ascus::bind(*product, Tensors{widen(inputs[0]), widen(inputs[1])})[0], inputs[0].dtype())};
}

Tensor multiply_by(const PrimitivePtr& product, const Tensor& a, const Tensor& b) {
  return is_half(a.dtype()) ? apply<Widened>({a, b}, product) : ascus::bind(*product, Tensors{a, b})[0];
}

Tensors Widened::apply_to(const Slices& slices) const {
  const auto* const conv = dynamic_cast<const Conv*>(product.get());
  return {apply<Widened>({slices.inputs[0], slices.inputs[1]},
                         conv != nullptr ? conv->for_slices(slices) : product)};
}

}  // namespace ascus
