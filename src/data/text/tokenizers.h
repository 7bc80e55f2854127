#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/text/unicode.h"
#include "data/text/vocab.h"
#include "data/transform.h"

namespace ascus::data {

/// A token, and the bytes of the text that it stands for.
struct Token {
  std::string text;
  std::size_t start = 0;
  std::size_t end = 0;
};
using Tokens = std::vector<Token>;

/// Adds the bytes of `string` from `start` to `end` as a token, unless there are none.
inline void add_slice(Tokens& tokens, std::string_view string, std::size_t start, std::size_t end) {
  if (end > start) tokens.push_back({std::string(string.substr(start, end - start)), start, end});
}

struct Tokenizer {
  /// Appends the tokens of a UTF-8 string.
  std::function<void(std::string_view, Tokens&)> cut;
  /// Whether a column may be a vector of strings, rather than one.
  bool takes_words = false;
};

/// One column becomes its tokens and, `with_offsets`, their starts and ends. No tokens become one empty one.
Transform tokenizing(const std::string& name, const Tokenizer& tokenizer, bool with_offsets);

Tokenizer whitespace_tokenizer();
Tokenizer character_tokenizer();
Tokenizer script_tokenizer(bool keep_whitespace);
/// Cuts at `delimiter`. A delimiter that `kept` matches whole is a token too.
Tokenizer regex_tokenizer(const std::string& delimiter, const std::string& kept);
/// BERT's first step. Its offsets are those of the normalised text.
Tokenizer basic_tokenizer(bool lower_case, bool keep_whitespace, NormalForm form, bool keep_markers);
/// Takes the longest piece in `vocab` again and again. An empty `unknown` leaves an unknown word as it is.
Tokenizer wordpiece_tokenizer(std::shared_ptr<const Vocab> vocab, const std::string& continuation,
                              std::size_t longest_word, const std::string& unknown);
/// Cuts each token of `first` by `second`.
Tokenizer refined(const Tokenizer& first, const Tokenizer& second);

}  // namespace ascus::data
