#include "data/text/tokenizers.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utf8.h>

namespace ascus::data {
namespace {

/// Characters of one kind make a token while they follow each other. These two kinds are special.
constexpr int kDropped = -1;
constexpr int kAlone = -2;

/// Cuts `string`, from `position` to `end`, wherever `kind_of` its characters changes.
template <class KindOf>
void cut_by_kind(std::string_view string, std::size_t position, std::size_t end, Tokens& tokens,
                 const KindOf& kind_of) {
  std::size_t start = position;
  int current = kDropped;
  while (position < end) {
    const std::size_t here = position;
    const int kind = kind_of(static_cast<UChar32>(next_character(string, position)));
    if (kind == current && kind != kAlone) continue;
    if (current != kDropped) add_slice(tokens, string, start, here);
    start = here;
    current = kind;
  }
  if (current != kDropped) add_slice(tokens, string, start, end);
}

template <class KindOf>
Tokenizer by_kind(KindOf kind_of) {
  return {[kind_of](std::string_view string, Tokens& tokens) {
    cut_by_kind(string, 0, string.size(), tokens, kind_of);
  }};
}

bool is_in(UChar32 character, std::uint32_t categories) {
  return (U_GET_GC_MASK(character) & categories) != 0;
}

/// Punctuation, the ASCII symbols, and the blocks of CJK ideographs that BERT knows.
bool stands_alone(UChar32 c) {
  const auto within = [c](UChar32 first, UChar32 last) { return c >= first && c <= last; };
  if (c < 0x80) return within('!', '/') || within(':', '@') || within('[', '`') || within('{', '~');
  return within(0x4E00, 0x9FFF) || within(0x3400, 0x4DBF) || within(0xF900, 0xFAFF) ||
         within(0x20000, 0x2A6DF) || within(0x2A700, 0x2CEAF) || within(0x2F800, 0x2FA1F) ||
         is_in(c, U_GC_P_MASK);
}

/// The length of the marker, such as "[CLS]" or "[unused7]", that `string` starts with; 0 for none.
std::size_t marker_length(std::string_view string) {
  for (const std::string_view marker : {"[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"}) {
    if (string.starts_with(marker)) return marker.size();
  }
  constexpr std::string_view kUnused = "[unused";
  if (!string.starts_with(kUnused)) return 0;
  const std::size_t end = string.find_first_not_of("0123456789", kUnused.size());
  return end != std::string_view::npos && end > kUnused.size() && string[end] == ']' ? end + 1 : 0;
}

/// Calls `plain(start, end)` and `marker(start, end)` for the parts of `string`, in turn.
template <class Plain, class Marker>
void around_markers(std::string_view string, bool look, const Plain& plain, const Marker& marker) {
  std::size_t start = 0;
  for (std::size_t i = 0; look && (i = string.find('[', i)) != std::string_view::npos; ++i) {
    if (const std::size_t length = marker_length(string.substr(i))) {
      plain(start, i);
      start = i + length;
      marker(i, start);
    }
  }
  plain(start, string.size());
}

/// Appends `string` normalised, with a space for each control character.
void append_cleaned(std::string& cleaned, std::string_view string, bool lower_case, NormalForm form) {
  const std::string normal = lower_case ? normalized(normalized(string, NormalForm::Folded), NormalForm::Nfd)
                                        : normalized(string, form);
  for (std::size_t position = 0; position < normal.size();) {
    const std::size_t start = position;
    const auto character = static_cast<UChar32>(next_character(normal, position));
    if (is_in(character, U_GC_CC_MASK | U_GC_CF_MASK)) {
      cleaned += ' ';
    } else if (!lower_case || !is_in(character, U_GC_MN_MASK)) {
      cleaned.append(normal, start, position - start);
    }
  }
}

/// Adds the pieces of `word`, unless some part of it is no piece.
bool add_pieces(const Vocab& vocab, const std::string& continuation, std::string_view word, Tokens& tokens) {
  const std::size_t before = tokens.size();
  for (std::size_t start = 0; start < word.size(); start = tokens.back().end) {
    std::string piece = start == 0 ? "" : continuation;
    piece += word.substr(start);
    std::size_t end = word.size();
    for (; end > start; --end, piece.pop_back()) {
      if ((end == word.size() || !U8_IS_TRAIL(word[end])) && vocab.id(piece)) break;
    }
    if (end == start) {
      tokens.resize(before);
      return false;
    }
    tokens.push_back({std::move(piece), start, end});
  }
  return true;
}

Tensor offsets(const Tokens& tokens, std::size_t Token::* which) {
  Tensor result = Tensor::empty({DType::UInt32, {std::ssize(tokens)}});
  std::ranges::transform(tokens, result.data<std::uint32_t>(), which);
  return result;
}

}  // namespace

Transform tokenizing(const std::string& name, const Tokenizer& tokenizer, bool with_offsets) {
  return on_columns(name, [=](const Row& row) {
    const Tensor& column = only_column(row);
    if (!tokenizer.takes_words || column.rank() > 1) only_string(column);
    Tokens tokens;
    for (const std::string& string : strings_of(column)) {
      require_utf8(string);
      tokenizer.cut(string, tokens);
    }
    if (tokens.empty()) tokens.emplace_back();
    const Tensor texts = Tensor::empty({DType::String, {std::ssize(tokens)}});
    auto* next = texts.data<std::string>();
    for (Token& token : tokens) *next++ = std::move(token.text);
    if (!with_offsets) return Row{texts};
    return Row{texts, offsets(tokens, &Token::start), offsets(tokens, &Token::end)};
  });
}

Tokenizer whitespace_tokenizer() {
  return by_kind([](UChar32 character) { return u_isUWhiteSpace(character) ? kDropped : 0; });
}

Tokenizer character_tokenizer() {
  return by_kind([](UChar32) { return kAlone; });
}

Tokenizer script_tokenizer(bool keep_whitespace) {
  return by_kind([keep_whitespace](UChar32 character) -> int {
    if (u_isUWhiteSpace(character)) return keep_whitespace ? std::numeric_limits<int>::max() : kDropped;
    UErrorCode status = U_ZERO_ERROR;
    return uscript_getScript(character, &status);
  });
}

Tokenizer regex_tokenizer(const std::string& delimiter, const std::string& kept) {
  return {[delimiter = Regex(delimiter), keeps = !kept.empty(), kept = Regex(kept)](std::string_view string,
                                                                                    Tokens& tokens) {
    std::size_t position = 0;
    delimiter.find_all(string, [&](std::size_t start, std::size_t end) {
      add_slice(tokens, string, position, start);
      if (keeps && kept.matches_whole(string.substr(start, end - start)))
        add_slice(tokens, string, start, end);
      position = end;
    });
    add_slice(tokens, string, position, string.size());
  }};
}

Tokenizer basic_tokenizer(bool lower_case, bool keep_whitespace, NormalForm form, bool keep_markers) {
  const auto kind_of = [keep_whitespace](UChar32 character) {
    if (u_isUWhiteSpace(character)) return keep_whitespace ? 1 : kDropped;
    return stands_alone(character) ? kAlone : 0;
  };
  return {[=](std::string_view string, Tokens& tokens) {
    std::string cleaned;
    around_markers(
        string, keep_markers && lower_case,
        [&](std::size_t start, std::size_t end) {
          append_cleaned(cleaned, string.substr(start, end - start), lower_case, form);
        },
        [&](std::size_t start, std::size_t end) { cleaned += string.substr(start, end - start); });
    around_markers(
        cleaned, keep_markers,
        [&](std::size_t start, std::size_t end) { cut_by_kind(cleaned, start, end, tokens, kind_of); },
        [&](std::size_t start, std::size_t end) { add_slice(tokens, cleaned, start, end); });
  }};
}

Tokenizer wordpiece_tokenizer(std::shared_ptr<const Vocab> vocab, const std::string& continuation,
                              std::size_t longest_word, const std::string& unknown) {
  const auto cut = [=, vocab = std::move(vocab)](std::string_view word, Tokens& tokens) {
    if (word.size() <= longest_word && add_pieces(*vocab, continuation, word, tokens)) return;
    tokens.push_back({unknown.empty() ? std::string(word) : unknown, 0, word.size()});
  };
  return {cut, true};
}

Tokenizer refined(const Tokenizer& first, const Tokenizer& second) {
  return {[first, second](std::string_view string, Tokens& tokens) {
    Tokens words;
    first.cut(string, words);
    for (const Token& word : words) {
      const std::size_t before = tokens.size();
      second.cut(word.text, tokens);
      for (Token& piece : std::span(tokens).subspan(before)) {
        piece.start += word.start;
        piece.end += word.start;
      }
    }
  }};
}

}  // namespace ascus::data
