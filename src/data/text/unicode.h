#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

// Normalisation and regular expressions, by ICU. All strings are valid UTF-8.

namespace ascus::data {

enum class NormalForm : std::uint8_t { None, Nfc, Nfkc, Nfd, Nfkd, Folded };

std::string normalized(std::string_view string, NormalForm form);

/// Several threads may use it at once.
class Regex {
 public:
  /// Throws if `pattern` is malformed.
  explicit Regex(const std::string& pattern);

  bool matches_whole(std::string_view string) const;
  /// Calls `found` with the offsets of the start and the end of each match.
  void find_all(std::string_view string, const std::function<void(std::size_t, std::size_t)>& found) const;
  /// In `replacement`, `$1` is the first group.
  std::string replace(std::string_view string, std::string_view replacement, bool all = true) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// A line of a Wikipedia dump without its tags and entities, in the letters a to z and single spaces.
std::string plain_wikipedia_text(const std::string& markup);

}  // namespace ascus::data
