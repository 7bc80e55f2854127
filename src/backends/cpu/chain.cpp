#include "backends/cpu/chain.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/chain.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/vector_compute-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

constexpr std::size_t kLanes = hn::MaxLanes(FloatTag());
/// The vectors in a block.
constexpr int kWide = kChainBlock / kMostLanes;
constexpr int kNarrow = kChainUnit / kMostLanes;

using Action = Link::Action;

template <Action A>
HWY_INLINE Floats act(Floats a, Floats b, Floats c) {
  constexpr Link::Meaning kMeaning = Link::meaning(A);
  if constexpr (A == Action::Copy)
    return a;
  else if constexpr (A == Action::Square)
    return hn::Mul(a, a);
  else if constexpr (kMeaning.is_swapped)
    return compute<kMeaning.opcode>(FloatTag(), b, a, c);
  else
    return compute<kMeaning.opcode>(FloatTag(), a, b, c);
}

/// The values that pass from one link to the next, for the block that starts at `at`.
template <int Vectors>
struct Held {
  Floats lanes[Vectors];
  const Register* registers;
  std::size_t at;

  /// Replaces each vector by `function(vector, its offset in the block)`.
  template <class Function>
  HWY_INLINE void update(const Function& function) {
#pragma GCC unroll 16
    for (int i = 0; i < Vectors; ++i) lanes[i] = function(lanes[i], i * kLanes);
  }

  HWY_INLINE void load(const Register& source) {
    const float* const from = source.at<float>(at);
    if (source.mask == Register::kUniform) [[unlikely]] {
      update([&](Floats, std::size_t) HWY_ATTR { return hn::LoadU(FloatTag(), from); });
    } else {
      update([&](Floats, std::size_t i) HWY_ATTR { return hn::LoadU(FloatTag(), from + i); });
    }
  }

  HWY_INLINE void store(const Register& target) {
    auto* const to = target.at<float>(at);
    update([&](Floats v, std::size_t i) HWY_ATTR {
      hn::StoreU(v, FloatTag(), to + i);
      return v;
    });
  }

  template <Action A>
  HWY_INLINE void apply(const Link& link) {
    const bool is_uniform = registers[link.slots[2]].mask == Register::kUniform;
    const FloatTag d;
    const float* const other = registers[link.slots[2]].template at<float>(at);
    if constexpr (A <= Action::Square) {
      update([](Floats v, std::size_t) HWY_ATTR { return act<A>(v, v, v); });
    } else if constexpr (A == Action::Select) {
      const Register& otherwise = registers[link.slots[3]];
      const float* const third = otherwise.at<float>(at);
      const std::size_t moves = otherwise.mask == Register::kUniform ? 0 : 1;
      update([&](Floats v, std::size_t i) HWY_ATTR {
        return act<A>(v, hn::LoadU(d, other + (is_uniform ? 0 : i)), hn::LoadU(d, third + i * moves));
      });
    } else if (is_uniform) {
      const Floats uniform = hn::LoadU(d, other);
      update([&](Floats v, std::size_t) HWY_ATTR { return act<A>(v, uniform, v); });
    } else {
      update([&](Floats v, std::size_t i) HWY_ATTR { return act<A>(v, hn::LoadU(d, other + i), v); });
    }
  }

  HWY_INLINE void follow(const Link& link) {
    if (link.slots[1] != Link::kHeld) load(registers[link.slots[1]]);
    // clang-format off
#define ASCUS_CASE(A) case Action::A: apply<Action::A>(link); break;
    switch (link.action) {
      ASCUS_CASE(Copy) ASCUS_CASE(Negate) ASCUS_CASE(Abs) ASCUS_CASE(Sqrt) ASCUS_CASE(Square) ASCUS_CASE(Add)
      ASCUS_CASE(Subtract) ASCUS_CASE(Multiply) ASCUS_CASE(Divide) ASCUS_CASE(Max) ASCUS_CASE(Min)
      ASCUS_CASE(And) ASCUS_CASE(Or) ASCUS_CASE(Xor) ASCUS_CASE(Equal) ASCUS_CASE(NotEqual) ASCUS_CASE(Less)
      ASCUS_CASE(LessEqual) ASCUS_CASE(Select) ASCUS_CASE(SubtractFrom) ASCUS_CASE(DivideInto)
      ASCUS_CASE(Greater) ASCUS_CASE(GreaterEqual)
    }
#undef ASCUS_CASE
    // clang-format on
    if (link.slots[0] != Link::kHeld) store(registers[link.slots[0]]);
  }
};

/// Runs the blocks that cover [first, last), of which the final one ends at `last`.
template <int Vectors>
[[gnu::flatten]] HWY_NOINLINE void run_blocks(std::span<const Link> links, const Register* registers,
                                              std::size_t first, std::size_t last) {
  constexpr std::size_t kBlock = Vectors * kLanes;
  Held<Vectors> held{{}, registers, 0};
  for (; first < last; first += kBlock) {
    held.at = std::min(first, last - kBlock);
    for (const Link& link : links) held.follow(link);
  }
}

void run_chain(std::span<const Link> links, const Register* registers, std::size_t count) {
  if (count < kNarrow * kLanes) {
    run_blocks<1>(links, registers, 0, std::max(count, kLanes));
    return;
  }
  const std::size_t rest = count % (kWide * kLanes);
  const bool overlaps = count % kChainUnit != 0 && rest > kNarrow * kLanes && rest < count;
  const std::size_t wide = overlaps ? count : count - rest;
  run_blocks<kWide>(links, registers, 0, wide);
  if (wide < count) run_blocks<kNarrow>(links, registers, wide, count);
}

ChainFunction find_runner() { return run_chain; }

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(find_runner);

ChainFunction chain_runner() { return HWY_DYNAMIC_DISPATCH(find_runner)(); }

}  // namespace ascus::cpu
#endif
