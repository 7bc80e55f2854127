#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/dtype.h"
#include "core/error.h"
#include "core/half.h"

namespace ascus {

template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
template <class T>
inline constexpr bool kIsComplex =
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

/// Calls `visitor.template operator()<T>()` with the C++ type of a numeric dtype's elements.
template <class Visitor>
decltype(auto) visit_numeric(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::Bool:
      return visitor.template operator()<bool>();
    case DType::Int8:
      return visitor.template operator()<std::int8_t>();
    case DType::Int16:
      return visitor.template operator()<std::int16_t>();
    case DType::Int32:
      return visitor.template operator()<std::int32_t>();
    case DType::Int64:
      return visitor.template operator()<std::int64_t>();
    case DType::UInt8:
      return visitor.template operator()<std::uint8_t>();
    case DType::UInt16:
      return visitor.template operator()<std::uint16_t>();
    case DType::UInt32:
      return visitor.template operator()<std::uint32_t>();
    case DType::UInt64:
      return visitor.template operator()<std::uint64_t>();
    case DType::Float16:
      return visitor.template operator()<Float16>();
    case DType::BFloat16:
      return visitor.template operator()<BFloat16>();
    case DType::Float32:
      return visitor.template operator()<float>();
    case DType::Float64:
      return visitor.template operator()<double>();
    case DType::Complex64:
      return visitor.template operator()<std::complex<float>>();
    case DType::Complex128:
      return visitor.template operator()<std::complex<double>>();
    case DType::String:
    case DType::Bytes:
    case DType::Pickle:
      break;
  }
  throw TypeError("expected a tensor of numbers, but got one of strings");
}

/// One element as another type. Defined for every value: integers wrap, and a float that no
/// 64-bit integer holds (NaN included) counts as the lowest Int64.
template <class To, class From>
To convert_element(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsHalf<From>) {
    return convert_element<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{0};
  } else if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return To(value);
  } else if constexpr (kIsComplex<From>) {
    return convert_element<To>(value.real());
  } else if constexpr (kIsComplex<To>) {
    return To(static_cast<typename To::value_type>(value));
  } else if constexpr (kIsHalf<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (value >= From{-0x1p63} && value < From{0x1p63})
      return static_cast<To>(static_cast<std::int64_t>(value));
    if (std::is_same_v<To, std::uint64_t> && value > 0 && value < From{0x1p64}) return static_cast<To>(value);
    return static_cast<To>(std::numeric_limits<std::int64_t>::min());
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace ascus
