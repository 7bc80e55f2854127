#pragma once

#include <vector>

#include "backends/cpu/chain.h"

// A phrase is a few links of plain arithmetic as one compiled loop over the tile: a signed sum of up to five
// operands and its scale, or a product of up to three, either with a last addend. A long chain of such links,
// as in a stencil, runs faster as phrases, which take no branches and whose streams the processor can follow.

namespace ascus::cpu {

struct Phrase {
  static constexpr std::size_t kLongest = 6;
  using Function = void (*)(const Phrase& phrase, const Register* registers, std::size_t count);

  /// What one link does to the running value.
  enum class Word : std::uint8_t { None, Plus, From, Times, Over, Scale, Square };
  using Words = std::array<Word, kLongest>;

  /// Whether an operand that must vary over this tile does not.
  bool meets_uniform(const Register* registers) const;

  Function function = nullptr;
  std::uint16_t result = 0;
  std::uint16_t first = 0;
  Words words{};
  std::array<std::uint16_t, kLongest> operands{};
  std::array<float, kLongest> signs{};  ///< Of `Plus`.
};

/// The same chain as phrases; none if it has other links, or would gain nothing. `masks` tells the constants.
/// Values pass between phrases in the register `spare` where the chain would hold them.
std::vector<Phrase> find_phrases(std::span<const Link> links, std::span<const std::size_t> masks,
                                 std::uint16_t spare);

/// Null if there is no loop for these words.
Phrase::Function phrase_function(const Phrase::Words& words);

}  // namespace ascus::cpu
