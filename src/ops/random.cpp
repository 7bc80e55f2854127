#include "ops/random.h"

#include <array>
#include <limits>

#include "core/error.h"
#include "core/interpreter.h"
#include "core/strides.h"
#include "ops/elementwise.h"

namespace ascus {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

void check_draw(const Tensor& key, const Type& type) {
  if (key.type() != Type{DType::Int64, {2}})
    throw TypeError("a random key is Int64[2], but got {}", key.type());
  if (!is_floating(type.dtype))
    throw TypeError("random numbers need a floating dtype, but got {}", type.dtype);
  check_addressable(type);
}

Tensor draw(const Tensor& key, Distribution distribution, const Type& type, double low, double high) {
  check_draw(key, type);
  return apply<Random>({key}, distribution, Type{compute_type(type.dtype), type.shape}, low, high);
}

}  // namespace

Tensor random_uniform(const Tensor& key, const Type& type) {
  Tensor values = draw(key, Distribution::Uniform, type, 0, 1);
  if (!is_half(type.dtype)) return values;
  // Rounding to nearest would sometimes give 1.
  const double levels = type.dtype == DType::Float16 ? 2048 : 256;
  return cast(floor(values * levels) / levels, type.dtype);
}

Tensor random_normal(const Tensor& key, const Type& type) {
  return random_truncated_normal(key, type, -kInfinity, kInfinity);
}

Tensor random_truncated_normal(const Tensor& key, const Type& type, double low, double high) {
  if (!(low <= high)) throw ValueError("truncated normal: the range from {} to {} is empty", low, high);
  return cast(draw(key, Distribution::Normal, type, low, high), type.dtype);
}

Tensor random_slice(const Tensor& key, Random slice, Placement part) {
  check_draw(key, slice.type);
  const Shape& shape = slice.type.shape;
  auto last = static_cast<double>(part.offset);
  bool is_valid = part.strides.size() == shape.size() && part.offset >= 0 && !is_half(slice.type.dtype);
  for (std::size_t axis = 0; is_valid && axis < shape.size(); ++axis) {
    is_valid = part.strides[axis] >= 0;
    last += static_cast<double>(part.strides[axis]) * static_cast<double>(std::int64_t{shape[axis]});
  }
  if (!is_valid || last > 0x1p60 || !(slice.low <= slice.high))
    throw ValueError("no random tensor has such a slice of {}", slice.type);
  slice.part = std::move(part);
  return ascus::bind(*std::make_shared<Random>(std::move(slice)), {&key, 1})[0];
}

Tensor advance_key(const Tensor& key) {
  constexpr std::array<std::int64_t, 2> kStep{0, 1};
  return key + Tensor::copy_of(kStep.data(), {DType::Int64, {2}});
}

std::optional<Division> Random::divide(Inputs /*inputs*/, const Types& /*results*/) const {
  return Division{.operands = {{Division::kWhole}}, .results = {all_axes(type.shape.size())}};
}

Tensors Random::apply_to(const Slices& slices) const {
  const auto slice = std::make_shared<Random>(*this);
  slice->type = slices.results[0];
  Placement& placed = slice->part.emplace(part.value_or(Placement{contiguous_strides(type.shape)}));
  for (std::size_t axis = 0; axis < type.shape.size(); ++axis)
    placed.offset += slices.result_start[axis] * placed.strides[axis];
  return ascus::bind(*slice, slices.inputs);
}

}  // namespace ascus
