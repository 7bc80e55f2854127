#include "parallel/network/store_protocol.h"

#include <charconv>

#include "core/error.h"

namespace ascus::network {
namespace {

constexpr std::size_t kLengthBytes = 4;
constexpr std::size_t kMostWords = 8;

std::string with_length(const std::string& bytes) {
  if (bytes.size() > kLongestMessage)
    throw ValueError("the store takes at most {} bytes at once, but got {}", kLongestMessage, bytes.size());
  std::string framed;
  for (std::size_t i = 0; i < kLengthBytes; ++i) framed += static_cast<char>(bytes.size() >> (8 * i));
  return framed + bytes;
}

std::size_t length_at(std::string_view bytes) {
  std::size_t length = 0;
  for (std::size_t i = kLengthBytes; i-- > 0;) length = length << 8 | static_cast<unsigned char>(bytes[i]);
  return length;
}

}  // namespace

std::string encode(const Message& message) {
  std::string words;
  for (const std::string& word : message) words += with_length(word);
  return with_length(words);
}

std::optional<Message> take_message(std::string& bytes, std::size_t limit) {
  if (bytes.size() < kLengthBytes) return std::nullopt;
  const std::size_t length = length_at(bytes);
  if (length == 0 || length > limit) throw ValueError("a message of {} bytes is not the store's", length);
  if (bytes.size() < kLengthBytes + length) return std::nullopt;
  Message message;
  for (std::string_view rest = std::string_view(bytes).substr(kLengthBytes, length); !rest.empty();) {
    if (rest.size() < kLengthBytes || length_at(rest) > rest.size() - kLengthBytes ||
        message.size() == kMostWords)
      throw ValueError("a message is not the store's");
    rest.remove_prefix(kLengthBytes +
                       message.emplace_back(rest.substr(kLengthBytes, length_at(rest))).size());
  }
  bytes.erase(0, kLengthBytes + length);
  return message;
}

std::optional<std::int64_t> parse_integer(std::string_view word) {
  std::int64_t value = 0;
  const char* const first = std::to_address(word.begin());
  const auto [end, error] = std::from_chars(first, first + word.size(), value);
  return error == std::errc() && end == first + word.size() ? std::optional(value) : std::nullopt;
}

}  // namespace ascus::network
