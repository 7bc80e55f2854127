#include "core/dtype.h"

#include <algorithm>

#include "core/error.h"

namespace ascus {
namespace {

constexpr std::array<std::string_view, kDTypeCount> kNames{
    "Bool",   "Int8",    "Int16",    "Int32",   "Int64",   "UInt8",     "UInt16",     "UInt32",
    "UInt64", "Float16", "BFloat16", "Float32", "Float64", "Complex64", "Complex128", "String"};

bool is_wide_unsigned(DType t) { return is_unsigned_integer(t) && t != DType::UInt8; }

}  // namespace

std::string to_string(DType t) {
  if (t > DType::String) return t == DType::Bytes ? "Bytes" : "Pickle";
  return std::string(kNames[static_cast<std::size_t>(t)]);
}

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<DType>(found - kNames.begin());
}

DType promote(DType a, DType b, std::string_view op) {
  if (a == b) return a;
  const auto [low, high] = std::minmax(a, b);
  if (high != DType::String && low == DType::Bool) return high;
  if (high == DType::String || is_wide_unsigned(a) || is_wide_unsigned(b)) {
    throw TypeError("{}: cannot combine {} with {}. Convert one of them with astype().", op, a, b);
  }
  if (high == DType::UInt8) return std::max(low, DType::Int16);
  if (is_half(low) && is_half(high)) return DType::Float32;
  if (low == DType::Float64 && high == DType::Complex64) return DType::Complex128;
  return high;
}

}  // namespace ascus
