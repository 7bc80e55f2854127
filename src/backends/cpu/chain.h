#pragma once

#include <span>

#include "backends/cpu/instructions.h"

// A chain is a run of cheap Float32 instructions that takes a tile one block at a time, and hands each
// result to the next instruction in the processor's registers. That halves the loads, drops most stores,
// and keeps every stream of memory moving at once.

namespace ascus::cpu {

/// A tile whose size is a multiple of this is covered exactly. In any other the last block overlaps its
/// neighbour, and so the chain must not write where it reads.
inline constexpr std::int64_t kChainUnit = 4 * kMostLanes;
/// A multiple of every target's block.
inline constexpr std::int64_t kChainBlock = 12 * kMostLanes;

struct Link {
  /// In place of a result: do not store it. In place of the first operand: the previous link's result.
  static constexpr std::uint16_t kHeld = 0xFFFF;

  /// What is done to the first operand. Those after `Select` are instructions with swapped operands.
  enum class Action : std::uint8_t {
    Copy,
    Negate,
    Abs,
    Sqrt,
    Square,
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Select,
    SubtractFrom,
    DivideInto,
    Greater,
    GreaterEqual,
  };

  struct Meaning {
    Opcode opcode;
    bool is_swapped = false;

    bool operator==(const Meaning&) const = default;
  };

  /// For those that are one instruction.
  static constexpr Meaning meaning(Action action) {
    using enum Opcode;
    constexpr auto kMeanings = std::to_array<Meaning>({{Input},
                                                       {Negate},
                                                       {Abs},
                                                       {Sqrt},
                                                       {Input},
                                                       {Add},
                                                       {Subtract},
                                                       {Multiply},
                                                       {Divide},
                                                       {Max},
                                                       {Min},
                                                       {And},
                                                       {Or},
                                                       {Xor},
                                                       {Equal},
                                                       {NotEqual},
                                                       {Less},
                                                       {LessEqual},
                                                       {Select},
                                                       {Subtract, true},
                                                       {Divide, true},
                                                       {Less, true},
                                                       {LessEqual, true}});
    return kMeanings[static_cast<std::size_t>(action)];
  }

  Action action;
  Slots slots;
};

using ChainFunction = void (*)(std::span<const Link> links, const Register* registers, std::size_t count);
ChainFunction chain_runner();

}  // namespace ascus::cpu
