#include "data/text/strings.h"

#include <unicode/ustring.h>
#include <unicode/utf8.h>

#include <cmath>
#include <limits>
#include <utility>

#include "core/error.h"
#include "data/transform.h"

namespace ascus::data {
namespace {

template <class T>
Tensor parse_all(const Tensor& column, DType parsed_as, DType wanted, T lowest, T highest) {
  Tensor result = Tensor::empty({parsed_as, column.shape()});
  T* next = result.data<T>();
  for (const std::string& string : strings_of(column)) {
    const std::optional<T> value = parse_number<T>(string);
    if (!value || (std::isfinite(*value) && (*value < lowest || *value > highest))) {
      throw ValueError("{} is not a number that {} can hold", excerpt(string), wanted);
    }
    *next++ = *value;
  }
  return cast(result, wanted);
}

}  // namespace

std::span<const std::string> strings_of(const Tensor& column) {
  if (column.dtype() != DType::String && column.dtype() != DType::Bytes) {
    throw TypeError("expected text, but got {}", column.type());
  }
  return {column.data<std::string>(), static_cast<std::size_t>(std::int64_t{column.size()})};
}

const std::string& only_string(const Tensor& column) {
  const auto strings = strings_of(column);
  if (column.rank() != 0) throw ValueError("expected one string, but got {}", column.type());
  return strings.front();
}

Tensor string_vector(Words words) {
  Tensor result = Tensor::empty({DType::String, {std::ssize(words)}});
  std::ranges::move(words, result.data<std::string>());
  return result;
}

Tensor map_strings(const Tensor& column, const std::function<std::string(const std::string&)>& change) {
  Tensor result = Tensor::empty({DType::String, column.shape()});
  auto* next = result.data<std::string>();
  for (const std::string& string : strings_of(column)) {
    require_utf8(string);
    *next++ = change(string);
  }
  return result;
}

bool is_utf8(std::string_view bytes) {
  if (!std::in_range<std::int32_t>(bytes.size())) throw ValueError("a string cannot be longer than 2 GiB");
  UErrorCode status = U_ZERO_ERROR;
  if (!bytes.empty()) u_strFromUTF8(nullptr, 0, nullptr, &bytes.front(), std::ssize(bytes), &status);
  return status != U_INVALID_CHAR_FOUND;
}

void require_utf8(std::string_view bytes) {
  if (!is_utf8(bytes)) throw ValueError("the text is not valid UTF-8");
}

char32_t next_character(std::string_view string, std::size_t& position) {
  UChar32 character = 0;
  U8_NEXT_UNSAFE(string, position, character);
  return character;
}

std::string_view trimmed(std::string_view string) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!string.empty() && is_space(string.front())) string.remove_prefix(1);
  while (!string.empty() && is_space(string.back())) string.remove_suffix(1);
  return string;
}

std::vector<std::string_view> split(std::string_view string, std::string_view separators) {
  std::vector<std::string_view> runs;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= string.size(); ++i) {
    if (i < string.size() && std::ranges::find(separators, string[i]) == separators.end()) continue;
    if (i > start) runs.push_back(string.substr(start, i - start));
    start = i + 1;
  }
  return runs;
}

std::string excerpt(std::string_view string) {
  std::size_t size = std::min<std::size_t>(string.size(), 60);
  while (size > 0 && size < string.size() && U8_IS_TRAIL(string[size])) --size;
  return text("'{}{}'", string.substr(0, size), size < string.size() ? "..." : "");
}

Tensor to_numbers(const Tensor& column, DType dtype) {
  const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - 8 * itemsize(dtype));
  if (is_unsigned_integer(dtype)) return parse_all<std::uint64_t>(column, DType::UInt64, dtype, 0, all_bits);
  if (is_signed_integer(dtype)) {
    const auto highest = static_cast<std::int64_t>(all_bits / 2);
    return parse_all<std::int64_t>(column, DType::Int64, dtype, -highest - 1, highest);
  }
  double highest = std::numeric_limits<double>::max();
  // The least numbers that would round to infinity.
  if (dtype == DType::Float32) highest = std::nextafter(0x1.ffffffp127, 0.0);
  if (dtype == DType::BFloat16) highest = std::nextafter(0x1.ffp127, 0.0);
  if (dtype == DType::Float16) highest = std::nextafter(65520.0, 0.0);
  return parse_all<double>(column, DType::Float64, dtype, -highest, highest);
}

}  // namespace ascus::data
