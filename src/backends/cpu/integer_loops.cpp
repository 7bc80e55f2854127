#include "backends/cpu/integer_loops.h"

#include <algorithm>
#include <array>
#include <optional>

#include "backends/cpu/balance.h"
#include "backends/cpu/instructions.h"
#include "core/strides.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/integer_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

using enum Opcode;

/// Returns nothing for an instruction that has no loop.
template <Opcode Op, class T>
HWY_INLINE auto compute(T a, T b) {
  // Signed overflow is undefined, and ours must wrap.
  [[maybe_unused]] const auto x = static_cast<std::make_unsigned_t<T>>(a);
  [[maybe_unused]] const auto y = static_cast<std::make_unsigned_t<T>>(b);
  // clang-format off
  if constexpr (Op == Add) return static_cast<T>(x + y);
  else if constexpr (Op == Subtract) return static_cast<T>(x - y);
  else if constexpr (Op == Multiply) return static_cast<T>(x * y);
  else if constexpr (Op == Max) return a > b ? a : b;
  else if constexpr (Op == Min) return a < b ? a : b;
  else if constexpr (Op == And) return static_cast<T>(x & y);
  else if constexpr (Op == Or) return static_cast<T>(x | y);
  else if constexpr (Op == Xor) return static_cast<T>(x ^ y);
  else if constexpr (Op == Equal) return static_cast<std::uint8_t>(a == b);
  else if constexpr (Op == NotEqual) return static_cast<std::uint8_t>(a != b);
  else if constexpr (Op == Less) return static_cast<std::uint8_t>(a < b);
  else if constexpr (Op == LessEqual) return static_cast<std::uint8_t>(a <= b);
  // clang-format on
}

/// The compiler vectorizes this for each target.
template <Opcode Op, class T>
void loop(const std::byte* a, const std::byte* b, std::byte* out, std::int64_t count) {
  using Result = decltype(compute<Op>(T(), T()));
  for (std::int64_t i = 0; i < count; ++i) {
    reinterpret_cast<Result*>(out)[i] =
        compute<Op>(reinterpret_cast<const T*>(a)[i], reinterpret_cast<const T*>(b)[i]);
  }
}

template <class T>
struct Table {
  template <Opcode Op>
  PairLoop operator()() const {
    if constexpr (std::is_void_v<decltype(compute<Op>(T(), T()))>) {
      return nullptr;
    } else {
      return loop<Op, T>;
    }
  }
};

PairLoop find_loop(Opcode opcode, DType dtype) {
  // Bools are the bytes 0 and 1, which only arithmetic can leave.
  const bool is_bytewise = dtype == DType::UInt8 || (dtype == DType::Bool && opcode >= Max);
  if (is_bytewise) return select_by_opcode<PairLoop>(opcode, Table<std::uint8_t>());
  if (dtype == DType::Int32) return select_by_opcode<PairLoop>(opcode, Table<std::int32_t>());
  return dtype == DType::Int64 ? select_by_opcode<PairLoop>(opcode, Table<std::int64_t>()) : nullptr;
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(find_loop);

namespace {

/// Where an operand of the instruction comes from: an input, or else a constant.
struct Origin {
  std::optional<std::size_t> input;
  bool is_uniform = true;
  std::int64_t constant = 0;
};

class IntegerLoop final : public Kernel {
 public:
  IntegerLoop(PairLoop loop, std::array<Origin, 2> origins, DType dtype, const Lowering& lowering)
      : loop_(loop),
        origins_(origins),
        dtype_(dtype),
        output_(lowering.inputs.size()),
        size_(element_count(lowering.outputs[0].type.shape)),
        width_(itemsize(dtype)),
        result_width_(itemsize(lowering.outputs[0].type.dtype)) {}

  bool may_overwrite(std::size_t input, std::size_t /*output*/) const override {
    const auto is_read_in_step = [&](const Origin& origin) {
      return origin.input == input && !origin.is_uniform;
    };
    return width_ == result_width_ && std::ranges::any_of(origins_, is_read_in_step);
  }

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    // A block of copies stands in for an operand that is the same everywhere.
    alignas(64) std::array<Block, 2> copies;
    for (std::size_t k = 0; k < 2; ++k) {
      if (origins_[k].is_uniform) fill(copies[k], origins_[k], operands);
    }
    const std::int64_t step = kBlockBytes / width_;
    balanced_for(ceil_div(size_, step), kGrain, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t start = first * step; start < last * step; start += step) {
        const auto at = [&](std::size_t k) -> const std::byte* {
          const Origin& origin = origins_[k];
          return origin.input && !origin.is_uniform ? operands[*origin.input] + start * width_
                                                    : copies[k].data();
        };
        loop_(at(0), at(1), operands[output_] + start * result_width_, std::min(step, size_ - start));
      }
    });
  }

 private:
  static constexpr std::int64_t kBlockBytes = 2048;
  static constexpr std::int64_t kGrain = 64;
  using Block = std::array<std::byte, kBlockBytes>;

  void fill(Block& block, const Origin& origin, std::byte* const* operands) const {
    visit_numeric(dtype_, [&]<class T>() {
      const T value = origin.input ? *reinterpret_cast<const T*>(operands[*origin.input])
                                   : convert_element<T>(origin.constant);
      std::fill_n(reinterpret_cast<T*>(block.data()), std::min(kBlockBytes / width_, size_), value);
    });
  }

  PairLoop loop_;
  std::array<Origin, 2> origins_;
  DType dtype_;
  std::size_t output_;
  std::int64_t size_;
  std::int64_t width_;
  std::int64_t result_width_;
};

std::optional<Origin> origin_of(const Instruction& operand, const Lowering& lowering) {
  if (operand.opcode == Opcode::Constant) return Origin{std::nullopt, true, operand.immediate};
  if (operand.opcode != Opcode::Input) return std::nullopt;
  const auto input = static_cast<std::size_t>(operand.immediate);
  const auto& [type, strides] = lowering.inputs[input];
  const Operand& output = lowering.outputs[0];
  if (type.shape == output.type.shape && same_strides(type.shape, strides, output.strides))
    return Origin{input, false};
  return element_count(type.shape) == 1 ? std::optional(Origin{input, true}) : std::nullopt;
}

}  // namespace

KernelPtr lower_integer_loop(const Fused& kernel, const Lowering& lowering) {
  if (kernel.outputs.size() != 1 || kernel.outputs[0].fold) return nullptr;
  const std::vector<Instruction>& instructions = kernel.program.instructions();
  const Instruction& instruction = instructions[kernel.outputs[0].value];
  if (instruction.opcode < Opcode::Add || instruction.opcode == Opcode::Select) return nullptr;
  const Instruction& left = instructions[instruction.operands[0]];
  const PairLoop loop = HWY_DYNAMIC_DISPATCH(find_loop)(instruction.opcode, left.dtype);
  const std::optional<Origin> a = origin_of(left, lowering);
  const std::optional<Origin> b = origin_of(instructions[instruction.operands[1]], lowering);
  if (loop == nullptr || !a || !b || lowering.outputs[0].type.dtype != instruction.dtype) return nullptr;
  return std::make_shared<IntegerLoop>(loop, std::array{*a, *b}, left.dtype, lowering);
}

}  // namespace ascus::cpu
#endif
