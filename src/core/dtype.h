#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace ascus {

/// Element types. `String` elements are `std::string`s and are data only: no op computes on them.
enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
  String,
  // Only the columns of a dataset have these two, and no op ever sees them. Both are stored as String is.
  Bytes,
  Pickle,  ///< A Python object.
};
/// The types that a tensor outside a dataset can have.
inline constexpr int kDTypeCount = static_cast<int>(DType::String) + 1;

constexpr bool holds_strings(DType t) { return t >= DType::String; }
constexpr bool is_signed_integer(DType t) { return t >= DType::Int8 && t <= DType::Int64; }
constexpr bool is_unsigned_integer(DType t) { return t >= DType::UInt8 && t <= DType::UInt64; }
constexpr bool is_integer(DType t) { return is_signed_integer(t) || is_unsigned_integer(t); }
constexpr bool is_half(DType t) { return t == DType::Float16 || t == DType::BFloat16; }
constexpr bool is_floating(DType t) { return t >= DType::Float16 && t <= DType::Float64; }
constexpr bool is_complex(DType t) { return t == DType::Complex64 || t == DType::Complex128; }
constexpr bool is_inexact(DType t) { return is_floating(t) || is_complex(t); }

constexpr std::int64_t itemsize(DType t) {
  constexpr std::int64_t kText = sizeof(std::string);
  constexpr std::array<std::int64_t, kDTypeCount + 2> kSizes{1, 1, 2, 4, 8, 1,  2,     4,     8,
                                                             2, 2, 4, 8, 8, 16, kText, kText, kText};
  return kSizes[static_cast<std::size_t>(t)];
}

/// The type of a complex number's parts; any other type is its own.
constexpr DType real_type(DType t) {
  if (t == DType::Complex64) return DType::Float32;
  return t == DType::Complex128 ? DType::Float64 : t;
}

/// Half types compute and accumulate in float32.
constexpr DType compute_type(DType t) { return is_half(t) ? DType::Float32 : t; }

/// The name that users and checkpoints see: `Float32`, `UInt8`, `Bool`.
std::string to_string(DType t);
std::optional<DType> dtype_named(std::string_view name);

/// The type in which `op` combines two tensors. Throws TypeError where there is none.
DType promote(DType a, DType b, std::string_view op);

/// A host number. Beside a tensor it is weakly typed: see `weak_type`.
using Number = std::variant<bool, std::int64_t, double>;

}  // namespace ascus
