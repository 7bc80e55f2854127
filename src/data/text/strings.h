#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/elements.h"

// Columns of text, and the small jobs on strings that every part of this folder has.

namespace ascus::data {

using Words = std::vector<std::string>;

struct WordHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view word) const { return std::hash<std::string_view>{}(word); }
};
/// Takes a `string_view` to `find`.
template <class T>
using WordMap = std::unordered_map<std::string, T, WordHash, std::equal_to<>>;

/// The elements of a column of text or bytes. Throws for any other.
std::span<const std::string> strings_of(const Tensor& column);
/// The same for a scalar.
const std::string& only_string(const Tensor& column);

Tensor string_vector(Words words);

/// A column of the same shape, with each string changed. They must be UTF-8.
Tensor map_strings(const Tensor& column, const std::function<std::string(const std::string&)>& change);

bool is_utf8(std::string_view bytes);
void require_utf8(std::string_view bytes);
/// The character of UTF-8 `string` at `position`, which moves past it.
char32_t next_character(std::string_view string, std::size_t& position);

/// Without the ASCII white space at either end.
std::string_view trimmed(std::string_view string);
/// The runs of `string` that have none of `separators`.
std::vector<std::string_view> split(std::string_view string, std::string_view separators = " \t");
/// The start of `string` in quotes, for a message.
std::string excerpt(std::string_view string);

/// The number that `string` spells, if it spells one that `T` holds, and nothing else.
template <class T>
std::optional<T> parse_number(std::string_view string) {
  string = trimmed(string);
  if (string.starts_with('+') && !string.starts_with("+-")) string.remove_prefix(1);
  T value{};
  const char* end = std::to_address(string.end());
  const auto [stop, error] = std::from_chars(std::to_address(string.begin()), end, value);
  if (error != std::errc()) return std::nullopt;
  // Spreadsheets write 3 as 3.0.
  const bool only_zeros_follow = std::is_integral_v<T> && stop != end && *stop == '.' &&
                                 std::all_of(stop + 1, end, [](char digit) { return digit == '0'; });
  return stop == end || only_zeros_follow ? std::optional(value) : std::nullopt;
}

/// `column`'s strings as numbers of `dtype`.
Tensor to_numbers(const Tensor& column, DType dtype);

}  // namespace ascus::data
