#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "data/text/strings.h"
#include "io/file.h"

// Tables of words: their ids, their counts and their vectors.

namespace ascus::data {

class Vocab {
 public:
  /// The words are distinct. Of those that share an id, the first is that id's word.
  Vocab(const Words& words, const std::vector<std::int32_t>& ids);

  std::optional<std::int32_t> id(std::string_view word) const;
  /// Empty if no word has the id.
  std::string word(std::int32_t id) const;

  /// The id of each string of `column`, or `unknown` for one that has none.
  Tensor look_up(const Tensor& column, std::optional<std::int32_t> unknown, DType dtype) const;

 private:
  WordMap<std::int32_t> ids_;
  std::unordered_map<std::int32_t, std::string> words_;
};

/// Each line up to the first of the characters `delimiters`, for at most `limit` lines.
Words read_words(const std::string& path, std::string_view delimiters, std::int64_t limit);

/// Several threads may add to it at once.
class WordCounts {
 public:
  void add(const Tensor& column);
  /// At most `limit` words whose counts are from `least` to `most`: the commonest first, ties in byte order.
  Words commonest(std::int64_t least, std::int64_t most, std::int64_t limit) const;

 private:
  mutable std::mutex mutex_;
  WordMap<std::int64_t> counts_;
};

class Vectors {
 public:
  /// Reads at most `limit` lines of a word and its numbers. `of_ngrams`: the words are such as "2gram-ab".
  Vectors(const std::string& path, std::int64_t limit, bool of_ngrams, const io::Poll& poll);

  std::int64_t width() const { return width_; }
  /// The vector of each string of `column`, or `unknown`, which has `width` numbers.
  Tensor look_up(const Tensor& column, const std::vector<float>& unknown, bool try_lower_case) const;

 private:
  /// Writes to `result` only if the word is known.
  bool find(std::string_view word, float* result) const;
  bool find_ngrams(std::string_view word, float* result) const;

  bool of_ngrams_;
  std::int64_t width_ = 0;
  WordMap<std::vector<float>> vectors_;
};

}  // namespace ascus::data
