#include "backends/cpu/phrase.h"

#include <optional>

namespace ascus::cpu {
namespace {

using Word = Phrase::Word;

std::optional<Word> word_for(const Link& link, std::span<const std::size_t> masks) {
  using enum Link::Action;
  if (link.action == Square) return Word::Square;
  if (masks[link.slots[2]] == Register::kUniform)
    return link.action == Multiply ? std::optional(Word::Scale) : std::nullopt;
  if (link.action == Add || link.action == Subtract) return Word::Plus;
  if (link.action == SubtractFrom) return Word::From;
  if (link.action == Multiply) return Word::Times;
  return link.action == Divide ? std::optional(Word::Over) : std::nullopt;
}

}  // namespace

bool Phrase::meets_uniform(const Register* registers) const {
  bool meets = registers[first].mask == Register::kUniform;
  for (std::size_t i = 0; i < kLongest; ++i) {
    meets = meets || (words[i] > Word::None && words[i] < Word::Scale &&
                      registers[operands[i]].mask == Register::kUniform);
  }
  return meets;
}

std::vector<Phrase> find_phrases(std::span<const Link> links, std::span<const std::size_t> masks,
                                 std::uint16_t spare) {
  std::vector<Phrase> phrases;
  std::size_t length = 0;
  for (const Link& link : links) {
    const std::optional<Word> word = word_for(link, masks);
    const bool starts_from_constant =
        link.slots[1] != Link::kHeld && masks[link.slots[1]] == Register::kUniform;
    if (!word || starts_from_constant) return {};
    const auto [result, first, second, third] = link.slots;
    const auto extends = [&] {
      Phrase::Words words = phrases.back().words;
      words[length] = *word;
      return phrase_function(words) != nullptr;
    };
    if (first != Link::kHeld || phrases.back().result != spare || length == Phrase::kLongest || !extends()) {
      phrases.push_back({.first = first != Link::kHeld ? first : phrases.back().result});
      length = 0;
    }
    Phrase& phrase = phrases.back();
    phrase.words[length] = *word;
    phrase.operands[length] = second;
    phrase.signs[length++] = link.action == Link::Action::Subtract ? -1 : 1;
    phrase.result = result != Link::kHeld ? result : spare;
    phrase.function = phrase_function(phrase.words);
  }
  if (2 * phrases.size() > links.size()) phrases.clear();
  return phrases;
}

}  // namespace ascus::cpu
