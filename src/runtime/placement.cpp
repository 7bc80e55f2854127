#include "runtime/placement.h"

#include <numeric>

#include "core/debug.h"
#include "core/error.h"
#include "core/strides.h"
#include "graph/printer.h"
#include "runtime/memory_planner.h"

namespace ascus {
namespace {

using Buffer = Schedule::Buffer;
using Launch = Schedule::Launch;

std::string label_of(const Launch& launch) {
  std::string label;
  for (const Schedule::Location& input : launch.inputs) label += text("{} ", input.layout.type);
  return text("{} of {}", launch.primitive ? describe(*launch.primitive) : "copy", label);
}

WorkPtr work_of(const Launch& launch) {
  Work work{.primitive = launch.primitive, .source = launch.source};
  for (const Schedule::Location& input : launch.inputs) work.operands.push_back(input.layout.type);
  for (const Schedule::Location& output : launch.outputs) work.results.push_back(output.layout.type);
  return std::make_shared<const Work>(std::move(work));
}

class Placer {
 public:
  explicit Placer(Schedule schedule) : schedule_(std::move(schedule)), home_(schedule_.buffers.size()) {
    std::iota(home_.begin(), home_.end(), 0);
    for (std::int64_t step = 0; step < std::ssize(schedule_.launches); ++step) {
      const PrimitivePtr& primitive = schedule_.launches[step].primitive;
      if (primitive && primitive->may_fail()) last_fallible_step_ = step;
    }
  }

  Executable run() && {
    for (const Schedule::Update& update : schedule_.updates) update_in_place(update);
    for (std::int64_t step = 0; step < std::ssize(schedule_.launches); ++step) reuse_dying_operands(step);

    std::vector<Lifetime> lifetimes;
    for (std::int32_t i = 0; i < std::ssize(home_); ++i) {
      const Buffer& buffer = schedule_.buffers[i];
      const bool is_in_arena = home_[i] == i && buffer.kind == Buffer::Kind::Temporary;
      lifetimes.push_back({is_in_arena ? buffer.bytes : 0, buffer.first_step, buffer.last_step});
    }
    for (std::int64_t step = 0; step < std::ssize(schedule_.launches); ++step) {
      const KernelPtr& kernel = schedule_.launches[step].kernel;
      lifetimes.push_back({kernel ? kernel->scratch_bytes() : 0, step, step});
    }
    return assemble(plan_memory(lifetimes));
  }

 private:
  /// Whether the launch's output may take the place of `buffer`, given all the ways in which it reads that.
  bool may_overwrite(const Launch& launch, std::int32_t buffer, std::size_t output) const {
    for (std::size_t i = 0; i < launch.inputs.size(); ++i) {
      const Schedule::Location& input = launch.inputs[i];
      if (home_[input.buffer] == buffer && (input.offset != 0 || !launch.kernel->may_overwrite(i, output)))
        return false;
    }
    return true;
  }

  void update_in_place(const Schedule::Update& update) {
    if (update.copy_step < 0) return;
    const Schedule::Location& value = update.value;
    const Buffer& buffer = schedule_.buffers[value.buffer];
    Launch& final_copy = schedule_.launches[update.copy_step];
    const Operand& target = final_copy.outputs[0].layout;
    if (buffer.first_step <= last_fallible_step_) return;
    if (buffer.kind != Buffer::Kind::Temporary || home_[value.buffer] != value.buffer || value.offset != 0 ||
        buffer.bytes != byte_count(target.type) || !is_dense(target.type.shape, target.strides) ||
        !same_strides(target.type.shape, target.strides, value.layout.strides)) {
      return;
    }
    const Launch& writer = schedule_.launches[buffer.first_step];
    const auto output =
        std::ranges::find(writer.outputs, value.buffer, &Schedule::Location::buffer) - writer.outputs.begin();
    if (schedule_.buffers[update.input].last_step <= buffer.first_step &&
        may_overwrite(writer, update.input, output)) {
      home_[value.buffer] = update.input;
      final_copy.kernel = nullptr;
    }
  }

  /// Memory that was just read is in the cache, and writing there saves fetching another line.
  void reuse_dying_operands(std::int64_t step) {
    const Launch& launch = schedule_.launches[step];
    for (std::size_t output = 0; launch.kernel && output < launch.outputs.size(); ++output) {
      const std::int32_t fresh = launch.outputs[output].buffer;
      const Buffer& wanted = schedule_.buffers[fresh];
      if (wanted.kind != Buffer::Kind::Temporary || home_[fresh] != fresh || wanted.last_step == step)
        continue;
      for (const Schedule::Location& input : launch.inputs) {
        const std::int32_t old = home_[input.buffer];
        Buffer& dying = schedule_.buffers[old];
        if (dying.kind == Buffer::Kind::Temporary && dying.last_step == step && dying.bytes == wanted.bytes &&
            may_overwrite(launch, old, output)) {
          home_[fresh] = old;
          dying.last_step = wanted.last_step;
          break;
        }
      }
    }
  }

  Executable assemble(const MemoryPlan& plan) {
    const auto inputs =
        static_cast<std::int32_t>(std::ranges::count(schedule_.buffers, Buffer::Kind::Input, &Buffer::kind));
    const auto constants = static_cast<std::int32_t>(schedule_.constants.size());
    const auto results = static_cast<std::int32_t>(schedule_.results.size());
    const auto address_of = [&](const Schedule::Location& location) -> Executable::Address {
      const Buffer& buffer = schedule_.buffers[home_[location.buffer]];
      switch (buffer.kind) {
        case Buffer::Kind::Input:
          return {buffer.index, location.offset};
        case Buffer::Kind::Constant:
          return {inputs + buffer.index, location.offset};
        case Buffer::Kind::Result:
          return {inputs + constants + buffer.index, location.offset};
        case Buffer::Kind::Temporary:
          break;
      }
      return {inputs + constants + results, plan.offsets[home_[location.buffer]] + location.offset};
    };

    std::vector<bool> is_updated(inputs + constants);
    for (const Schedule::Update& update : schedule_.updates) is_updated[update.input] = true;

    Executable executable{.constants = std::move(schedule_.constants),
                          .results = std::move(schedule_.results),
                          .arena_bytes = plan.bytes};
    for (const Schedule::Update& update : schedule_.updates) executable.updated.push_back(update.input);
    for (std::size_t index = 0; index < schedule_.launches.size(); ++index) {
      const Launch& launch = schedule_.launches[index];
      if (!launch.kernel) continue;
      Executable::Step step{.kernel = launch.kernel,
                            .scratch_offset = plan.offsets[home_.size() + index],
                            .work = work_of(launch)};
      for (const Schedule::Location& input : launch.inputs) step.operands.push_back(address_of(input));
      for (const Schedule::Location& output : launch.outputs) step.operands.push_back(address_of(output));
      if (const Preparation* const preparation = launch.kernel->preparation()) {
        const std::int32_t region = step.operands[preparation->input].region;
        if (region < inputs + constants && !is_updated[region]) step.steady_region = region;
      }
      if (debug_options().kernels) step.label = label_of(launch);
      executable.steps.push_back(std::move(step));
    }
    return executable;
  }

  Schedule schedule_;
  /// The buffer whose memory each buffer uses. A home is always its own.
  std::vector<std::int32_t> home_;
  /// A call that fails must leave every input as it was.
  std::int64_t last_fallible_step_ = -1;
};

}  // namespace

Executable place_buffers(Schedule schedule) { return Placer(std::move(schedule)).run(); }

}  // namespace ascus
