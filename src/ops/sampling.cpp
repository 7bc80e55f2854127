#include "ops/sampling.h"

#include <array>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/elementwise.h"
#include "ops/order.h"

namespace ascus {
namespace {

Tensor sample(Law law, const Tensor& key, const Shape& shape, const Tensors& parameters) {
  const auto primitive = std::make_shared<Sample>(law, shape, 0);
  if (key.type() != Type{DType::Int64, {2}})
    throw TypeError("a random key is Int64[2], but got {}", key.type());
  const DType dtype = law == Law::Integers ? DType::Int64 : DType::Float64;
  check_addressable({dtype, shape});
  Tensors operands{key};
  for (const Tensor& parameter : parameters) {
    require_ordered(parameter, primitive->name());
    const Tensor converted = cast(parameter, dtype);
    operands.push_back(parameter.rank() == 0 ? converted : broadcast_to(converted, shape));
  }
  return ascus::bind(*primitive, operands)[0];
}

}  // namespace

std::string_view Sample::name() const {
  constexpr std::array<std::string_view, 4> kNames{"gamma", "poisson", "normal_between", "integers"};
  return kNames[static_cast<std::size_t>(law)];
}

Tensors Sample::batch(const Batch& batch) const {
  if (batch.mapped[0]) throw ValueError("{}: a random key cannot be mapped", name());
  const Shape whole = prepend(batch.size, shape);
  Tensors operands(batch.inputs.begin(), batch.inputs.end());
  for (std::size_t i = 1; i < operands.size(); ++i) {
    if (batch.mapped[i] && operands[i].rank() == 1 && !shape.empty())
      operands[i] = reshape(operands[i], prepend(batch.size, Shape(shape.size(), 1)));
    operands[i] = broadcast_to(operands[i], whole);
  }
  return ascus::bind(*std::make_shared<Sample>(law, whole, mapped_axes + 1), operands);
}

Tensor random_gamma(const Tensor& key, const Shape& shape, const Tensor& alpha) {
  return sample(Law::Gamma, key, shape, {alpha});
}

Tensor random_poisson(const Tensor& key, const Shape& shape, const Tensor& rate) {
  return sample(Law::Poisson, key, shape, {rate});
}

Tensor random_normal_between(const Tensor& key, const Shape& shape, const Tensor& low, const Tensor& high) {
  return sample(Law::NormalBetween, key, shape, {low, high});
}

Tensor random_integers(const Tensor& key, const Shape& shape, const Tensor& low, const Tensor& last) {
  return sample(Law::Integers, key, shape, {low, last});
}

}  // namespace ascus
