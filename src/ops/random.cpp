#include "ops/random.h"

#include <array>
#include <limits>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/elementwise.h"

namespace ascus {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensor draw(const Tensor& key, Distribution distribution, const Type& type, double low, double high) {
  if (key.type() != Type{DType::Int64, {2}})
    throw TypeError("a random key is Int64[2], but got {}", key.type());
  if (!is_floating(type.dtype))
    throw TypeError("random numbers need a floating dtype, but got {}", type.dtype);
  check_addressable(type);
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

Tensor advance_key(const Tensor& key) {
  constexpr std::array<std::int64_t, 2> kStep{0, 1};
  return key + Tensor::copy_of(kStep.data(), {DType::Int64, {2}});
}

}  // namespace ascus
