#include "backends/cpu/tile_kernel.h"

#include <cstring>
#include <limits>

#include "backends/cpu/balance.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// Enough parts to keep threads busy when a fold has few results.
constexpr std::int64_t kMostSplits = 32;

/// The largest tile for which the registers that are read again stay in the first-level cache.
std::int64_t tile_capacity(const Fused& kernel, const TileCode& code, const Lowering& operands) {
  constexpr std::int64_t kCacheShare = 24 << 10;
  std::int64_t resident = std::ranges::count(code.masks, Register::kVaries);
  if (code.steps.size() <= 1) {
    // One step reads its operands from memory and writes its results there, if they have the right form.
    const auto streams = [&](const Operand& operand) {
      const DType dtype = operand.type.dtype;
      return element_count(operand.type.shape) == 1 ||
             (operand.type.shape == kernel.domain && dtype == lane_type(dtype));
    };
    resident -=
        std::ranges::count_if(operands.inputs, streams) + std::ranges::count_if(operands.outputs, streams);
  }
  // Each phrase passes over the tile, and the next may read the same operands.
  if (std::ranges::any_of(code.steps, [](const TileCode::Step& step) { return step.phrases.size() > 1; })) {
    resident = std::max<std::int64_t>(resident, 5);
  }
  const std::int64_t fitting = kCacheShare / code.widest_lane / std::max<std::int64_t>(resident, 2);
  return std::max(fitting / kChainBlock, std::int64_t{2}) * kChainBlock;
}

Tiling make_tiling(const Fused& kernel, const TileCode& code, const Lowering& operands, const Axes* order) {
  std::vector<Strides> strides;
  for (const Operands* group : {&operands.inputs, &operands.outputs}) {
    for (const Operand& operand : *group)
      strides.push_back(broadcast_strides(operand.type.shape, operand.strides, kernel.domain));
  }
  const Strides* folding = nullptr;
  for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
    if (kernel.outputs[i].fold) folding = &strides[operands.inputs.size() + i];
  }
  const std::int64_t capacity = tile_capacity(kernel, code, operands);
  return order != nullptr ? Tiling(kernel.domain, *order, strides, folding, capacity)
                          : Tiling(strides, capacity);
}

template <class T>
T identity_of(Opcode fold) {
  if constexpr (!kIsComplex<T>) {
    using Limits = std::numeric_limits<T>;
    if (fold == Opcode::Max) return Limits::has_infinity ? -Limits::infinity() : Limits::min();
    if (fold == Opcode::Min) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  }
  return fold == Opcode::Multiply ? T{1} : T{0};
}

std::byte* register_memory(std::int64_t bytes) {
  thread_local Block block;
  thread_local std::int64_t capacity = 0;
  if (bytes > capacity) {
    block = Block(bytes);
    capacity = bytes;
  }
  return block.data();
}

}  // namespace

/// One thread's registers, and its place in the grid.
class TileKernel::Frame {
 public:
  Frame(const TileKernel& kernel, std::byte* const* operands)
      : kernel_(kernel),
        operands_(operands),
        // The extra line keeps registers from mapping to the same cache sets.
        pitch_(round_up(std::max(kernel.tiling_.tile_rows * kernel.tiling_.tile_columns, kMostLanes) *
                            kernel.code_.widest_lane,
                        kAlignment) +
               kAlignment),
        memory_(register_memory(pitch_ * static_cast<std::int64_t>(kernel.code_.masks.size()))),
        cursors_(kernel.streams_.size()) {
    const TileCode& code = kernel.code_;
    for (std::size_t slot = 0; slot < code.masks.size(); ++slot)
      registers_.push_back({own_memory(slot), code.masks[slot]});
    for (std::size_t i = 0; i < code.constants.size(); ++i) {
      registers_[kernel.input_count_ + i].data = const_cast<std::byte*>(code.constants[i].lanes.data());
    }
    for (std::size_t i = 0; i < code.results.size(); ++i) plan_writes(i);
  }

  void run(std::int64_t first_tile, std::int64_t last_tile, std::byte* accumulators) {
    const Ints& grid = kernel_.tiling_.grid;
    Ints position(grid.size());
    std::int64_t rest = first_tile;
    for (std::size_t axis = grid.size() - 1; rest > 0; rest /= grid[axis--])
      position[axis] = rest % grid[axis];
    for (std::size_t i = 0; i < cursors_.size(); ++i) {
      const Stream& stream = kernel_.streams_[i];
      cursors_[i].address = stream.fold != nullptr ? accumulators + stream.accumulator_offset : operands_[i];
    }
    for (std::size_t axis = 0; first_tile > 0 && axis < grid.size(); ++axis) move(axis, position[axis]);

    for (std::int64_t tile = first_tile;;) {
      const Tiling& tiling = kernel_.tiling_;
      rows_ = std::min(tiling.tile_rows, tiling.rows - position[tiling.row_axis] * tiling.tile_rows);
      columns_ =
          std::min(tiling.tile_columns, tiling.columns - position[tiling.column_axis] * tiling.tile_columns);
      run_tile();
      if (++tile == last_tile) return;
      std::size_t axis = grid.size() - 1;
      for (; position[axis] + 1 == grid[axis]; --axis) {
        if (position[axis] > 0) move(axis, -std::exchange(position[axis], 0));
      }
      ++position[axis];
      move(axis, 1);
    }
  }

  void run(const Region& region) {
    const std::int64_t capacity = kernel_.tiling_.tile_columns;
    const std::int64_t height = region.columns >= Tiling::kLongRow ? 1 : capacity / region.columns;
    for (std::int64_t column = 0; column < region.columns; column += capacity) {
      columns_ = std::min(capacity, region.columns - column);
      for (std::int64_t row = 0; row < region.rows; row += height) {
        rows_ = std::min(height, region.rows - row);
        for (std::size_t i = 0; i < cursors_.size(); ++i) {
          const Tiling::Walk& walk = kernel_.tiling_.walks[i];
          const std::int64_t offset =
              (region.row + row) * walk.row_stride + (region.column + column) * walk.column_stride;
          cursors_[i].address = operands_[i] + offset * kernel_.streams_[i].element_bytes;
        }
        run_tile();
      }
    }
  }

 private:
  struct Cursor {
    std::byte* address = nullptr;
    const std::byte* loaded = nullptr;  ///< Where the register's own memory was last filled from.
    std::int64_t loaded_count = 0;

    bool is_addressable = false;
    bool writes_early = false;
    bool replaces_input = false;
  };

  std::byte* own_memory(std::size_t slot) const { return memory_ + static_cast<std::int64_t>(slot) * pitch_; }

  /// The operation that computes a result writes it straight to memory, unless that holds an input which
  /// is still to be read.
  void plan_writes(std::size_t result) {
    const std::size_t stream = kernel_.input_count_ + result;
    const std::int32_t operation = kernel_.code_.results[result].operation;
    Cursor& cursor = cursors_[stream];
    cursor.writes_early = operation >= 0 && kernel_.streams_[stream].fold == nullptr;
    for (std::size_t input = 0; input < kernel_.input_count_; ++input) {
      if (operands_[input] != operands_[stream]) continue;
      cursor.replaces_input = true;
      if (kernel_.code_.last_read[input] > operation) cursor.writes_early = false;
    }
  }

  void move(std::size_t axis, std::int64_t tiles) {
    for (std::size_t i = 0; i < cursors_.size(); ++i) {
      cursors_[i].address +=
          tiles * kernel_.tiling_.walks[i].grid_strides[axis] * kernel_.streams_[i].element_bytes;
    }
  }

  TileShape shape_of(std::size_t stream) const {
    const Tiling::Walk& walk = kernel_.tiling_.walks[stream];
    return {rows_, columns_, rows_ > 1 ? walk.row_stride : 0, walk.column_stride};
  }

  /// Whether the tile lies in memory just as it would in a register.
  bool is_addressable(std::size_t stream) const {
    const TileShape shape = shape_of(stream);
    const DType dtype = kernel_.streams_[stream].dtype;
    return shape.column_stride == 1 && (rows_ == 1 || shape.row_stride == columns_) &&
           dtype == lane_type(dtype) && rows_ * columns_ >= kMostLanes;
  }

  void load(std::size_t input) {
    Cursor& cursor = cursors_[input];

    TileShape shape = shape_of(input);
    const bool is_stored = kernel_.code_.last_read[input] == TileCode::kForEver;
    const bool is_uniform = shape.row_stride == 0 && shape.column_stride == 0 && !is_stored;
    if (is_uniform) shape = {1, kMostLanes, 0, 0};
    registers_[input] = {own_memory(input), is_uniform ? Register::kUniform : Register::kVaries};
    // A broadcast operand gives many tiles the same elements.
    const std::int64_t count = shape.rows * shape.columns;
    if (cursor.loaded == cursor.address && cursor.loaded_count == count) return;
    // Stale bytes in the unused lanes could be subnormal numbers, which are slow.
    if (count < kMostLanes) std::memset(own_memory(input), 0, kAlignment);
    kernel_.streams_[input].transfer(cursor.address, shape, own_memory(input));
    cursor.loaded = cursor.address;
    cursor.loaded_count = count;
  }

  void run_step(const TileCode::Step& step, std::int64_t count, bool has_uniform) const {
    const Register* const registers = registers_.data();

    const auto meets_uniform = [&](const Phrase& phrase) { return phrase.meets_uniform(registers); };
    if (step.links.empty()) {
      step.function(registers, step.slots, count);
    } else if (step.phrases.empty() || count < kChainUnit ||
               (has_uniform && std::ranges::any_of(step.phrases, meets_uniform))) {
      kernel_.run_chain_(step.links, registers, count);
    } else {
      for (const Phrase& phrase : step.phrases) phrase.function(phrase, registers, count);
    }
  }

  void run_tile() {
    const TileCode& code = kernel_.code_;
    const std::size_t inputs = kernel_.input_count_;
    const std::int64_t count = rows_ * columns_;
    if (std::exchange(classified_, {rows_, columns_}) != std::pair(rows_, columns_)) {
      for (std::size_t i = 0; i < cursors_.size(); ++i) cursors_[i].is_addressable = is_addressable(i);
    }
    bool has_uniform = false;
    for (std::size_t i = 0; i < inputs; ++i) {
      if (cursors_[i].is_addressable) {
        registers_[i] = {cursors_[i].address, Register::kVaries};
      } else {
        load(i);
        has_uniform = has_uniform || registers_[i].mask == Register::kUniform;
      }
    }
    for (std::size_t i = inputs; i < cursors_.size(); ++i) {
      if (!cursors_[i].writes_early) continue;
      const std::size_t slot = code.results[i - inputs].slot;
      const bool is_safe = !cursors_[i].replaces_input || count % kChainUnit == 0;
      registers_[slot].data = is_safe && cursors_[i].is_addressable ? cursors_[i].address : own_memory(slot);
    }
    for (const TileCode::Step& step : code.steps) run_step(step, count, has_uniform);
    // Folds go first: one may read an input that a store is about to overwrite.
    for (std::size_t i = inputs; i < cursors_.size(); ++i) {
      const FoldFunction fold = kernel_.streams_[i].fold;
      if (fold != nullptr)
        fold(registers_[code.results[i - inputs].slot].data, shape_of(i), cursors_[i].address);
    }
    for (std::size_t i = inputs; i < cursors_.size(); ++i) {
      std::byte* const lanes = registers_[code.results[i - inputs].slot].data;
      const Stream& stream = kernel_.streams_[i];
      if (stream.fold == nullptr && lanes != cursors_[i].address)
        stream.transfer(cursors_[i].address, shape_of(i), lanes);
    }
  }

  const TileKernel& kernel_;
  std::byte* const* operands_;
  std::int64_t pitch_;
  std::byte* memory_;
  SmallVector<Cursor, 16> cursors_;
  SmallVector<Register, 32> registers_;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::pair<std::int64_t, std::int64_t> classified_;  ///< The tile shape that the cursors were last set for.
};

TileKernel::TileKernel(const Fused& kernel, const Lowering& operands, const Axes& order)
    : TileKernel(kernel, operands, &order) {}

TileKernel::TileKernel(const Fused& kernel, const Lowering& operands)
    : TileKernel(kernel, operands, nullptr) {}

TileKernel::TileKernel(const Fused& kernel, const Lowering& operands, const Axes* order)
    : input_count_(operands.inputs.size()),
      code_(kernel, input_count_),
      tiling_(make_tiling(kernel, code_, operands, order)) {
  for (const Operand& input : operands.inputs) {
    streams_.push_back({input.type.dtype, itemsize(input.type.dtype), loader(input.type.dtype)});
  }
  for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
    const Fused::Output& output = kernel.outputs[i];
    const DType dtype = output.type.dtype;
    Stream stream{dtype, itemsize(dtype), code_.results[i].awaits_cast ? byte_storer() : storer(dtype)};
    if (output.fold) {
      stream.folded_by = *output.fold;
      stream.fold = vector_fold(stream.folded_by, lane_type(dtype));
      if (stream.fold == nullptr) stream.fold = plain_fold(stream.folded_by, lane_type(dtype));
      stream.element_bytes = itemsize(accumulator_type(lane_type(dtype)));
      stream.size = element_count(output.type.shape);
      stream.accumulator_offset = accumulator_bytes_;
      accumulator_bytes_ += round_up(stream.size * stream.element_bytes, kAlignment);
    }
    streams_.push_back(stream);
  }
  grain_ = grain_for(tiling_.tile_rows * tiling_.tile_columns * (2 * std::ssize(streams_) + code_.cost) / 8);
  const std::int64_t folds = element_count(tiling_.grid) / tiling_.tiles_per_fold;
  if (folds < kMostSplits)
    splits_ = std::clamp<std::int64_t>(std::bit_floor<std::uint64_t>(tiling_.tiles_per_fold / grain_), 1,
                                       kMostSplits);
}

bool TileKernel::may_overwrite(std::size_t input, std::size_t output) const {
  const Stream& to = streams_[input_count_ + output];
  return to.fold == nullptr && to.element_bytes == streams_[input].element_bytes &&
         tiling_.walks[input] == tiling_.walks[input_count_ + output];
}

void TileKernel::run_region(std::byte* const* operands, const Region& region) const {
  Frame(*this, operands).run(region);
}

void TileKernel::run(std::byte* const* operands, std::byte* scratch) const {
  // Small eager ops are common enough to spare them the sharing out of work.
  if (accumulator_bytes_ == 0 &&
      std::ranges::all_of(tiling_.grid, [](std::int64_t tiles) { return tiles == 1; })) {
    Frame(*this, operands).run(0, 1, scratch);
    return;
  }
  const std::int64_t per_fold = tiling_.tiles_per_fold;
  const std::int64_t folds = element_count(tiling_.grid) / per_fold;
  if (accumulator_bytes_ > 0) start_folds(scratch);
  // Parts are numbered split first, so that a thread gets the same stretch of memory as in other kernels.
  const auto run_parts = [&](Frame& frame, std::int64_t first, std::int64_t last) {
    if (splits_ == 1) {
      frame.run(first * per_fold, last * per_fold, scratch);
      return;
    }
    for (std::int64_t part = first; part < last; ++part) {
      const std::int64_t split = part / folds;
      const std::int64_t start = part % folds * per_fold;
      frame.run(start + per_fold * split / splits_, start + per_fold * (split + 1) / splits_,
                scratch + split * accumulator_bytes_);
    }
  };
  with_claims(folds * splits_, ceil_div(grain_, per_fold / splits_), [&](Claims& claims) {
    Frame frame(*this, operands);
    while (const std::optional<Range> parts = claims.next()) run_parts(frame, parts->first, parts->last);
  });
  if (accumulator_bytes_ > 0) finish_folds(operands, scratch);
}

void TileKernel::start_folds(std::byte* scratch) const {
  for (const Stream& stream : streams_) {
    if (stream.fold == nullptr) continue;
    visit_lane(accumulator_type(lane_type(stream.dtype)), [&]<class T>() {
      for (std::int64_t split = 0; split < splits_; ++split) {
        std::fill_n(reinterpret_cast<T*>(scratch + split * accumulator_bytes_ + stream.accumulator_offset),
                    stream.size, identity_of<T>(stream.folded_by));
      }
    });
  }
}

void TileKernel::finish_folds(std::byte* const* operands, std::byte* scratch) const {
  for (std::size_t i = input_count_; i < streams_.size(); ++i) {
    const Stream& stream = streams_[i];
    if (stream.fold == nullptr) continue;
    std::byte* const totals = scratch + stream.accumulator_offset;
    for (std::int64_t split = 1; split < splits_; ++split) {
      plain_fold(stream.folded_by, accumulator_type(lane_type(stream.dtype)))(
          totals + split * accumulator_bytes_, {1, stream.size, 0, 1}, totals);
    }
    visit_numeric(stream.dtype, [&]<class T>() {
      const auto* const from = reinterpret_cast<const AccumulatorOf<LaneOf<T>>*>(totals);
      std::transform(from, from + stream.size, reinterpret_cast<T*>(operands[i]),
                     convert_element<T, AccumulatorOf<LaneOf<T>>>);
    });
  }
}

}  // namespace ascus::cpu
