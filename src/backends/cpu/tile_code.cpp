#include "backends/cpu/tile_code.h"

#include <bit>
#include <limits>

namespace ascus::cpu {
namespace {

constexpr std::int32_t kNone = Instruction::kNone;

/// A step before registers are allocated. Values are numbered like registers, with one for every step.
struct Operation {
  InstructionFunction function;
  std::array<std::int32_t, 3> operands;
  /// Lanes of another width cannot be written over their operand.
  bool may_be_in_place;
};

TileCode::Constant make_constant(const Instruction& instruction) {
  TileCode::Constant constant{};
  visit_numeric(instruction.dtype, [&]<class T>() {
    const T value = is_inexact(instruction.dtype)
                        ? convert_element<T>(std::bit_cast<double>(instruction.immediate))
                        : convert_element<T>(instruction.immediate);
    std::fill_n(reinterpret_cast<LaneOf<T>*>(constant.lanes.data()),
                constant.lanes.size() / sizeof(LaneOf<T>), convert_element<LaneOf<T>>(value));
  });
  return constant;
}

/// Whether the result of an instruction can fall outside a dtype that is narrower than its lanes.
bool can_leave_range(Opcode opcode) {
  return opcode != Opcode::Select && (opcode < Opcode::Max || opcode > Opcode::Xor);
}

/// Turns instructions on dtypes into operations on lanes.
class Selector {
 public:
  Selector(const std::vector<Instruction>& instructions, std::size_t input_count,
           std::vector<TileCode::Constant>& constants)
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
      if (instructions[i].opcode > Opcode::Constant) values_[i] = select(instructions[i]);
    }
  }

  std::int32_t value_of(std::int32_t instruction) const { return values_[instruction]; }

  /// The same lanes, as the result of a step.
  std::int32_t materialize(std::int32_t value, DType lane) {
    return emit(conversion(lane, lane), {value, value, value}, true);
  }

  std::vector<Operation> operations;
  std::int32_t first_temporary = 0;

 private:
  std::int32_t emit(InstructionFunction function, std::array<std::int32_t, 3> operands,
                    bool may_be_in_place) {
    operations.push_back({function, operands, may_be_in_place});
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
        emit(function, {a, second != kNone ? values_[second] : a, third != kNone ? values_[third] : a}, true);
    if (is_comparison(opcode)) return convert(result, lane, DType::Float32);
    return can_leave_range(opcode) ? convert(result, lane, instruction.dtype) : result;
  }

  const std::vector<Instruction>& instructions_;
  std::vector<std::int32_t> values_;
};

}  // namespace

TileCode::TileCode(const Fused& kernel, std::size_t input_count) {
  for (const Instruction& instruction : kernel.program.instructions()) {
    widest_lane = std::max(widest_lane, itemsize(lane_type(instruction.dtype)));
    cost += cost_of(instruction.opcode);
  }
  Selector selector(kernel.program.instructions(), input_count, constants);
  const std::int32_t first_temporary = selector.first_temporary;
  std::vector<std::int32_t> result_values;
  for (const Fused::Output& output : kernel.outputs) {
    const std::int32_t value = selector.value_of(output.value);
    // A constant has no whole tile to store. Nor may an input be stored late, if another result overwrites
    // it.
    const bool stands_alone = kernel.outputs.size() == 1 || output.fold;
    const bool is_ready = value >= first_temporary || (std::cmp_less(value, input_count) && stands_alone);
    result_values.push_back(is_ready ? value : selector.materialize(value, lane_type(output.type.dtype)));
  }

  const std::vector<Operation>& operations = selector.operations;
  std::vector<std::int32_t> last_use(first_temporary + operations.size(), -1);
  for (std::int32_t step = 0; step < std::ssize(operations); ++step) {
    for (const std::int32_t operand : operations[step].operands) last_use[operand] = step;
  }
  for (const std::int32_t value : result_values) last_use[value] = std::numeric_limits<std::int32_t>::max();
  last_read.assign(last_use.begin(), last_use.begin() + static_cast<std::ptrdiff_t>(input_count));

  std::vector<std::uint16_t> slot_of(last_use.size());
  for (; std::cmp_less(register_count, first_temporary); ++register_count)
    slot_of[register_count] = register_count;
  std::vector<std::uint16_t> idle;
  for (std::int32_t step = 0; step < std::ssize(operations); ++step) {
    const auto& [function, operands, may_be_in_place] = operations[step];
    const auto release_operands = [&] {
      for (const std::int32_t operand : operations[step].operands) {
        if (operand < first_temporary || last_use[operand] != step) continue;
        idle.push_back(slot_of[operand]);
        last_use[operand] = -1;
      }
    };
    if (may_be_in_place) release_operands();
    // A result's register may be pointed at the output itself, so no other value may ever use it.
    const std::int32_t value = first_temporary + step;
    if (idle.empty() || last_use[value] > std::ssize(operations)) idle.push_back(register_count++);
    slot_of[value] = idle.back();
    idle.pop_back();
    release_operands();
    steps.push_back(
        {function, {slot_of[value], slot_of[operands[0]], slot_of[operands[1]], slot_of[operands[2]]}});
  }

  for (std::size_t i = 0; i < result_values.size(); ++i) {
    const std::int32_t value = result_values[i];
    bool is_shared = false;
    for (std::size_t j = 0; j < i; ++j)
      is_shared = is_shared || (result_values[j] == value && !kernel.outputs[j].fold);
    results.push_back({slot_of[value], value < first_temporary || is_shared ? -1 : value - first_temporary});
  }
}

}  // namespace ascus::cpu
