#include "backends/cpu/tile_code.h"

#include <bit>
#include <numeric>
#include <optional>

namespace ascus::cpu {
namespace {

constexpr std::int32_t kNone = Instruction::kNone;

/// An instruction before registers are allocated. Values are numbered like registers, with one for every
/// operation.
struct Operation {
  InstructionFunction function;
  std::array<std::int32_t, 3> operands;
  /// Lanes of another width cannot be written over their operand.
  bool may_be_in_place;
  std::optional<Link::Action> action;  ///< If it can be a link of a chain.
};

std::optional<Link::Action> action_for(Link::Meaning meaning) {
  for (auto i = 0; i <= static_cast<int>(Link::Action::GreaterEqual); ++i) {
    if (const auto action = static_cast<Link::Action>(i); Link::meaning(action) == meaning) return action;
  }
  return std::nullopt;
}

/// The action that gives the same bits from swapped operands. Max and Min have none: they order zeros.
std::optional<Link::Action> swapped(Link::Action action) {
  using enum Link::Action;
  const bool commutes = action == Add || action == Multiply || (action >= And && action <= NotEqual);
  return commutes ? action : action_for({Link::meaning(action).opcode, true});
}

TileCode::Constant make_constant(const Instruction& instruction) {
  TileCode::Constant constant{};
  visit_numeric(instruction.dtype, [&]<class T>() {
    const T value = std::visit([](auto number) { return convert_element<T>(number); }, instruction.number());
    std::fill_n(reinterpret_cast<LaneOf<T>*>(constant.lanes.data()),
                constant.lanes.size() / sizeof(LaneOf<T>), convert_element<LaneOf<T>>(value));
  });
  return constant;
}

/// Whether the result of an instruction can fall outside a dtype that is narrower than its lanes.
bool can_leave_range(Opcode opcode) {
  return opcode != Opcode::Select && (opcode < Opcode::Max || opcode > Opcode::Xor);
}

/// Which instructions are casts from floats to bytes that only a store reads. The store does those, and saves
/// two passes over 64-bit lanes.
std::vector<bool> casts_left_to_stores(const Fused& kernel) {
  const std::vector<Instruction>& instructions = kernel.program.instructions();
  std::vector<bool> is_left(instructions.size());
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const Instruction& instruction = instructions[i];
    is_left[i] = instruction.opcode == Opcode::Convert &&
                 (instruction.dtype == DType::UInt8 || instruction.dtype == DType::Int8) &&
                 instructions[instruction.operands[0]].dtype == DType::Float32;
    for (const std::int32_t operand : instruction.operands) {
      if (operand != kNone) is_left[operand] = false;
    }
  }
  for (const Fused::Output& output : kernel.outputs) {
    if (output.fold || output.type.dtype != instructions[output.value].dtype) is_left[output.value] = false;
  }
  return is_left;
}

/// Turns instructions on dtypes into operations on lanes.
class Selector {
 public:
  Selector(const std::vector<Instruction>& instructions, const std::vector<bool>& is_skipped,
           std::size_t input_count, std::vector<TileCode::Constant>& constants)
      : instructions_(instructions), values_(instructions.size()) {
    for (std::size_t i = 0; i < instructions.size(); ++i) {
      if (instructions[i].opcode == Opcode::Input)
        values_[i] = static_cast<std::int32_t>(instructions[i].immediate);
      if (instructions[i].opcode != Opcode::Constant) continue;
      values_[i] = static_cast<std::int32_t>(input_count + constants.size());
      constants.push_back(make_constant(instructions[i]));
    }
    first_temporary = static_cast<std::int32_t>(input_count + constants.size());
    for (std::size_t i = 0; i < instructions.size(); ++i) {
      if (instructions[i].opcode <= Opcode::Constant) continue;
      values_[i] = is_skipped[i] ? values_[instructions[i].operands[0]] : select(instructions[i]);
    }
  }

  std::int32_t value_of(std::int32_t instruction) const { return values_[instruction]; }

  /// The same lanes, as the result of an operation.
  std::int32_t materialize(std::int32_t value, DType lane) {
    return emit(conversion(lane, lane), {value, value, value}, true,
                lane == DType::Float32 ? std::optional(Link::Action::Copy) : std::nullopt);
  }

  std::vector<Operation> operations;
  std::int32_t first_temporary = 0;

 private:
  std::int32_t emit(InstructionFunction function, std::array<std::int32_t, 3> operands, bool may_be_in_place,
                    std::optional<Link::Action> action = std::nullopt) {
    operations.push_back({function, operands, may_be_in_place, action});
    return first_temporary + static_cast<std::int32_t>(operations.size()) - 1;
  }

  std::int32_t convert(std::int32_t value, DType lane, DType dtype) {
    if (lane == dtype) return value;
    return emit(conversion(lane, dtype), {value, value, value}, lane == lane_type(dtype));
  }

  std::int32_t select(const Instruction& instruction) {
    const auto [first, second, third] = instruction.operands;
    const Opcode opcode = instruction.opcode;
    const DType lane = lane_type(instructions_[opcode == Opcode::Select ? second : first].dtype);
    std::int32_t a = values_[first];
    if (opcode == Opcode::Convert) return convert(a, lane, instruction.dtype);
    if (opcode == Opcode::Select) a = convert(a, DType::Float32, lane);

    InstructionFunction function = vector_instruction(opcode, lane);
    if (function == nullptr) function = plain_instruction(opcode, lane);
    if (function == nullptr) throw TypeError("{}: is not defined for {} tensors", opcode, instruction.dtype);
    const std::int32_t result =
        emit(function, {a, second != kNone ? values_[second] : a, third != kNone ? values_[third] : a}, true,
             lane == DType::Float32 ? action_for({opcode}) : std::nullopt);
    if (is_comparison(opcode)) return lane == DType::Float32 ? result : convert(result, lane, DType::Bool);
    return can_leave_range(opcode) ? convert(result, lane, instruction.dtype) : result;
  }

  const std::vector<Instruction>& instructions_;
  std::vector<std::int32_t> values_;
};

/// Gathers operations into steps, and gives their values registers.
class Assembler {
 public:
  Assembler(TileCode& code, std::vector<Operation> operations, std::int32_t first_temporary,
            const std::vector<std::int32_t>& results)
      : code_(code),
        operations_(std::move(operations)),
        first_temporary_(first_temporary),
        last_read_(first_temporary + operations_.size(), -1),
        slots_(last_read_.size()) {
    for (std::int32_t index = 0; index < std::ssize(operations_); ++index) {
      for (const std::int32_t operand : operations_[index].operands) last_read_[operand] = index;
    }
    for (const std::int32_t value : results) last_read_[value] = TileCode::kForEver;
    std::iota(slots_.begin(), slots_.begin() + first_temporary, 0);

    for (std::int32_t first = 0, last = 0; first < std::ssize(operations_); first = last) {
      while (last < std::ssize(operations_) && operations_[last].action) ++last;
      last = std::max(last, first + 1);
      code_.steps.push_back(last - first > 1 ? chain(first, last) : whole_tile(first));
    }
  }

  std::int32_t last_read(std::int32_t value) const { return last_read_[value]; }
  std::uint16_t slot(std::int32_t value) const { return slots_[value]; }

 private:
  /// A result's register may be pointed at the output itself, so no other value may ever use it.
  std::uint16_t take(std::int32_t value, std::size_t mask) {
    const auto fits = [&](std::uint16_t slot) { return code_.masks[slot] == mask; };
    const auto idle = std::ranges::find_if(idle_.rbegin(), idle_.rend(), fits);
    if (idle == idle_.rend() || last_read_[value] == TileCode::kForEver) {
      code_.masks.push_back(mask);
      return slots_[value] = code_.masks.size() - 1;
    }
    slots_[value] = *idle;
    idle_.erase(std::next(idle).base());
    return slots_[value];
  }

  /// Frees the registers with this mask that an operation is the last to read.
  void release_operands(std::int32_t index, std::size_t mask) {
    for (const std::int32_t operand : operations_[index].operands) {
      const std::uint16_t slot = slots_[operand];
      if (operand < first_temporary_ || last_read_[operand] != index || slot == Link::kHeld) continue;
      if (code_.masks[slot] != mask) continue;
      idle_.push_back(slot);
      last_read_[operand] = -1;
    }
  }

  TileCode::Step whole_tile(std::int32_t index) {
    const Operation& operation = operations_[index];
    const auto [a, b, c] = operation.operands;
    if (operation.may_be_in_place) release_operands(index, Register::kVaries);
    const std::uint16_t result = take(first_temporary_ + index, Register::kVaries);
    release_operands(index, Register::kVaries);
    return {operation.function, {result, slots_[a], slots_[b], slots_[c]}};
  }

  /// Puts the previous link's result first and a constant second, where that can be done, and marks unread
  /// operands with kNone.
  void normalize(Operation& operation, std::int32_t previous) const {
    auto& [a, b, c] = operation.operands;
    Link::Action& action = *operation.action;
    if (action == Link::Action::Multiply && a == b) action = Link::Action::Square;
    if (action != Link::Action::Select) c = kNone;
    if (action <= Link::Action::Square) b = kNone;
    const bool is_constant = a < first_temporary_ && code_.masks[a] == Register::kUniform;
    if (const auto other = swapped(action); other && ((b == previous && a != previous) || is_constant)) {
      action = *other;
      std::swap(a, b);
    }
  }

  TileCode::Step chain(std::int32_t first, std::int32_t last) {
    std::vector<Operation> links(operations_.begin() + first, operations_.begin() + last);
    const std::int32_t first_value = first_temporary_ + first;
    for (std::int32_t i = 0; i < std::ssize(links); ++i)
      normalize(links[i], i > 0 ? first_value + i - 1 : first_value);

    TileCode::Step step;
    for (std::int32_t i = 0; i < std::ssize(links); ++i) {
      const auto [a, b, c] = links[i].operands;
      const std::int32_t value = first_value + i;
      const auto read = [&](std::int32_t operand) {
        return operand == kNone ? std::uint16_t{0} : slots_[operand];
      };
      const std::uint16_t start = i > 0 && a == value - 1 ? Link::kHeld : slots_[a];
      release_operands(first + i, Register::kBlockwise);
      const bool is_handed_on = i + 1 < std::ssize(links) && last_read_[value] == first + i + 1 &&
                                links[i + 1].operands[1] != value && links[i + 1].operands[2] != value;
      const std::uint16_t result =
          is_handed_on ? slots_[value] = Link::kHeld
                       : take(value, last_read_[value] < last ? Register::kBlockwise : Register::kVaries);
      step.links.push_back({*links[i].action, {result, start, read(b), read(c)}});
    }
    // Blocks may overlap, so whole tiles stay untouched until the chain is done.
    for (std::int32_t index = first; index < last; ++index) release_operands(index, Register::kVaries);
    step.phrases = find_phrases(step.links, code_.masks, spare_.value_or(code_.masks.size()));
    if (!step.phrases.empty() && !spare_) {
      spare_ = code_.masks.size();
      code_.masks.push_back(Register::kBlockwise);
    }
    return step;
  }

  TileCode& code_;
  std::vector<Operation> operations_;
  std::int32_t first_temporary_;
  std::vector<std::int32_t> last_read_;
  std::vector<std::uint16_t> slots_;
  std::vector<std::uint16_t> idle_;
  std::optional<std::uint16_t> spare_;
};

}  // namespace

TileCode::TileCode(const Fused& kernel, std::size_t input_count) {
  const std::vector<Instruction>& instructions = kernel.program.instructions();
  const std::vector<bool> awaits_cast = casts_left_to_stores(kernel);
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (!awaits_cast[i]) widest_lane = std::max(widest_lane, itemsize(lane_type(instructions[i].dtype)));
    cost += cost_of(instructions[i].opcode);
  }
  Selector selector(instructions, awaits_cast, input_count, constants);
  const std::int32_t first_temporary = selector.first_temporary;
  std::vector<std::int32_t> result_values;
  for (const Fused::Output& output : kernel.outputs) {
    const std::int32_t value = selector.value_of(output.value);
    // A constant has no whole tile to store. Nor may an input be stored late, if another result overwrites
    // it.
    const bool stands_alone = kernel.outputs.size() == 1 || output.fold;
    const bool is_ready = value >= first_temporary || (std::cmp_less(value, input_count) && stands_alone);
    const DType lane = awaits_cast[output.value] ? DType::Float32 : lane_type(output.type.dtype);
    result_values.push_back(is_ready ? value : selector.materialize(value, lane));
  }

  masks.assign(input_count, Register::kVaries);
  masks.resize(first_temporary, Register::kUniform);
  const Assembler assembler(*this, std::move(selector.operations), first_temporary, result_values);
  for (std::int32_t input = 0; std::cmp_less(input, input_count); ++input)
    last_read.push_back(assembler.last_read(input));

  for (std::size_t i = 0; i < result_values.size(); ++i) {
    const std::int32_t value = result_values[i];
    bool is_shared = false;
    for (std::size_t j = 0; j < i; ++j)
      is_shared = is_shared || (result_values[j] == value && !kernel.outputs[j].fold);
    results.push_back({assembler.slot(value),
                       value < first_temporary || is_shared ? -1 : value - first_temporary,
                       awaits_cast[kernel.outputs[i].value]});
  }
}

}  // namespace ascus::cpu
