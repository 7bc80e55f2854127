#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "data/text/tokenizers.h"

// Chinese word segmentation, from the dictionary and the hidden Markov model of Jieba.

namespace ascus::data {

/// The logarithm of each word's probability. A string that only begins words is there too, with none.
using Lexicon = WordMap<std::optional<double>>;

struct JiebaModel {
  JiebaModel(const std::string& markov_path, const std::string& dictionary_path);

  Lexicon words;
  double total_count = 0;
  double least_weight = 0;
  double median_weight = 0;

  /// Logarithms of probabilities, for a character that begins, ends, is inside, or is all of a word.
  using ByState = std::array<double, 4>;
  ByState start{};
  std::array<ByState, 4> transition{};
  std::unordered_map<char32_t, ByState> emission;
};

/// Words, each with its count, or with 0 for the dictionary's median.
using UserWords = std::vector<std::pair<std::string, std::int64_t>>;

/// Lines of a word, and perhaps its count and its part of speech.
UserWords read_user_words(const std::string& path);

/// With both methods, the Markov model joins what the dictionary leaves as single characters.
Tokenizer jieba_tokenizer(std::shared_ptr<const JiebaModel> model, const UserWords& added, bool by_dictionary,
                          bool by_markov);

}  // namespace ascus::data
