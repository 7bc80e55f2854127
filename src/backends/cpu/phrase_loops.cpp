#include <algorithm>

#include "backends/cpu/phrase.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/phrase_loops.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

using Word = Phrase::Word;

/// Every phrase that has a loop, some more than once. Each start of one is itself one.
constexpr auto kPhrases = [] {
  using enum Word;
  std::array<Phrase::Words, std::size_t{4 * 2 + 4 * 4 + 1} * 3> phrases{};
  std::size_t count = 0;
  const auto add = [&](Phrase::Words body) {
    for (const Word addend : {None, Plus, From}) {
      phrases[count] = body;
      *std::ranges::find(phrases[count++], None) = addend;
    }
  };
  add({});
  for (std::size_t terms = 1; terms <= 4; ++terms) {
    for (const Word scale : {None, Scale}) {
      Phrase::Words sum{};
      *std::fill_n(sum.begin(), terms, Plus) = scale;
      add(sum);
    }
  }
  for (const Word first : {Times, Over, Scale, Square}) {
    for (const Word second : {None, Times, Over, Scale}) add({first, second});
  }
  return phrases;
}();

/// One word, with its operand at hand.
template <Word W>
struct Step {
  HWY_INLINE Step(const Phrase& phrase, const Register* registers, std::size_t position)
      : operand(registers[phrase.operands[position]].at<float>(0)),
        factor(splat(W == Word::Scale ? *operand : phrase.signs[position])) {}

  HWY_INLINE Floats operator()(Floats v, std::int64_t i) const {
    // clang-format off
    if constexpr (W == Word::Plus) return hn::MulAdd(factor, load(operand + i), v);  // Exact, for 1 and -1.
    else if constexpr (W == Word::From) return hn::Sub(load(operand + i), v);
    else if constexpr (W == Word::Times) return hn::Mul(v, load(operand + i));
    else if constexpr (W == Word::Over) return hn::Div(v, load(operand + i));
    else if constexpr (W == Word::Scale) return hn::Mul(v, factor);
    else if constexpr (W == Word::Square) return hn::Mul(v, v);
    else return v;
    // clang-format on
  }

  const float* operand;
  Floats factor;
};

template <class... Steps>
HWY_INLINE void run_steps(const float* first, float* out, std::int64_t count, const Steps... steps) {
  const auto compute = [&](std::int64_t i) HWY_ATTR {
    Floats v = load(first + i);
    ((v = steps(v, i)), ...);
    return v;
  };
  // The loop's stores are aligned. The ends overlap it, and come first, since it may overwrite its operands.
  const std::int64_t last = count - kLanes;
  const Floats head = compute(0);
  const Floats tail = compute(last);
  const auto misalignment =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(out) / sizeof(float) % kLanes);
#pragma GCC unroll 2
  for (std::int64_t i = kLanes - misalignment; i < last; i += kLanes) store(compute(i), out + i);
  store(head, out);
  store(tail, out + last);
}

template <Phrase::Words Words, std::size_t... I>
[[gnu::flatten]] void run_phrase(const Phrase& phrase, const Register* registers, std::size_t count) {
  run_steps(registers[phrase.first].at<float>(0), registers[phrase.result].at<float>(0),
            static_cast<std::int64_t>(count), Step<Words[I]>(phrase, registers, I)...);
}

template <std::size_t... I>
constexpr auto loops(std::index_sequence<I...> /*indices*/) {
  return std::array<Phrase::Function, sizeof...(I)>{run_phrase<kPhrases[I], 0, 1, 2, 3, 4, 5>...};
}

Phrase::Function find_loop(const Phrase::Words& words) {
  static constexpr auto kLoops = loops(std::make_index_sequence<kPhrases.size()>());
  const auto* const found = std::ranges::find(kPhrases, words);
  return found != kPhrases.end() ? kLoops[found - kPhrases.begin()] : nullptr;
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(find_loop);

Phrase::Function phrase_function(const Phrase::Words& words) {
  return HWY_DYNAMIC_DISPATCH(find_loop)(words);
}

}  // namespace ascus::cpu
#endif
