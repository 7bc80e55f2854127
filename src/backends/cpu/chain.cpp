#include "backends/cpu/chain.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/chain.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/vector_compute-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

constexpr std::size_t kLanes = hn::MaxLanes(FloatTag());

/// The values that pass from one link to the next.
template <int Vectors>
struct Held {
  Floats lanes[Vectors];

  /// Replaces each vector by `function(vector, its offset in the block)`.
  template <class Function>
  HWY_INLINE void update(const Function& function) {
#pragma GCC unroll 16
    for (int i = 0; i < Vectors; ++i) lanes[i] = function(lanes[i], i * kLanes);
  }

  template <class Function>
  HWY_INLINE void combine(const Register& other, std::size_t at, const Function& function) {
    const float* const from = other.at<float>(at);
    if (other.mask == Register::kUniform) {
      const Floats uniform = hn::LoadU(FloatTag(), from);
      update([&](Floats v, std::size_t) HWY_ATTR { return function(v, uniform); });
    } else {
      update([&](Floats v, std::size_t i) HWY_ATTR { return function(v, hn::LoadU(FloatTag(), from + i)); });
    }
  }

  template <Opcode Op>
  HWY_INLINE void apply() {
    update([](Floats v, std::size_t) HWY_ATTR { return compute<Op>(FloatTag(), v, v, v); });
  }

  template <Opcode Op, bool Swapped = false>
  HWY_INLINE void apply(const Register& other, std::size_t at) {
    combine(other, at, [](Floats a, Floats b) HWY_ATTR {
      return Swapped ? compute<Op>(FloatTag(), b, a, a) : compute<Op>(FloatTag(), a, b, b);
    });
  }

  HWY_INLINE void select(const Register& chosen, const Register& otherwise, std::size_t at) {
    const auto read = [at](const Register& from, std::size_t i) HWY_ATTR {
      return hn::LoadU(FloatTag(), from.at<float>(at) + (from.mask == Register::kUniform ? 0 : i));
    };
    update([&](Floats v, std::size_t i) HWY_ATTR {
      return compute<Opcode::Select>(FloatTag(), v, read(chosen, i), read(otherwise, i));
    });
  }

  HWY_INLINE void follow(const Link& link, const Register* registers, std::size_t at) {
    using enum Link::Action;
    const auto [result, first, second, third] = link.slots;
    if (first != Link::kHeld) combine(registers[first], at, [](Floats, Floats v) HWY_ATTR { return v; });
    const Register& other = registers[second];
    // clang-format off
    switch (link.action) {
      case Copy: break;
      case Negate: apply<Opcode::Negate>(); break;
      case Abs: apply<Opcode::Abs>(); break;
      case Sqrt: apply<Opcode::Sqrt>(); break;
      case Square: apply<Opcode::Multiply>(); break;
      case Add: apply<Opcode::Add>(other, at); break;
      case Subtract: apply<Opcode::Subtract>(other, at); break;
      case Multiply: apply<Opcode::Multiply>(other, at); break;
      case Divide: apply<Opcode::Divide>(other, at); break;
      case Max: apply<Opcode::Max>(other, at); break;
      case Min: apply<Opcode::Min>(other, at); break;
      case And: apply<Opcode::And>(other, at); break;
      case Or: apply<Opcode::Or>(other, at); break;
      case Xor: apply<Opcode::Xor>(other, at); break;
      case Equal: apply<Opcode::Equal>(other, at); break;
      case NotEqual: apply<Opcode::NotEqual>(other, at); break;
      case Less: apply<Opcode::Less>(other, at); break;
      case LessEqual: apply<Opcode::LessEqual>(other, at); break;
      case Select: select(other, registers[third], at); break;
      case SubtractFrom: apply<Opcode::Subtract, true>(other, at); break;
      case DivideInto: apply<Opcode::Divide, true>(other, at); break;
      case Greater: apply<Opcode::Less, true>(other, at); break;
      case GreaterEqual: apply<Opcode::LessEqual, true>(other, at); break;
    }
    // clang-format on
    if (result == Link::kHeld) return;
    float* const to = registers[result].at<float>(at);
    update([&](Floats v, std::size_t i) HWY_ATTR {
      hn::StoreU(v, FloatTag(), to + i);
      return v;
    });
  }
};

/// Runs the blocks that cover [first, last), of which the final one ends at `last`.
template <int Vectors>
[[gnu::flatten]] HWY_NOINLINE void run_blocks(std::span<const Link> links, const Register* registers,
                                              std::size_t first, std::size_t last) {
  constexpr std::size_t kBlock = Vectors * kLanes;
  Held<Vectors> held{};
  for (; first < last; first += kBlock) {
    const std::size_t at = std::min(first, last - kBlock);
    for (const Link& link : links) held.follow(link, registers, at);
  }
}

void run_chain(std::span<const Link> links, const Register* registers, std::size_t count) {
  if (count < 4 * kLanes) return run_blocks<1>(links, registers, 0, std::max(count, kLanes));
  const std::size_t wide = count - count % (12 * kLanes);
  run_blocks<12>(links, registers, 0, wide);
  if (wide < count) run_blocks<4>(links, registers, wide, count);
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
