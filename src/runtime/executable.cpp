#include "runtime/executable.h"

#include <chrono>

#include "core/debug.h"
#include "core/error.h"
#include "core/observing.h"
#include "core/strides.h"
#include "runtime/dry_run.h"
#include "runtime/prepared.h"
#include "runtime/profiler.h"
#include "runtime/replay.h"

namespace ascus {

Tensors Executable::run(Inputs inputs) const {
  Tensors outputs;
  for (const Operand& result : results) outputs.push_back(Tensor::empty(result.type, result.strides, device));
  // Borrowed for the call, so that executables share arenas and one may run on several threads.
  const Block arena(arena_bytes, device);

  SmallVector<std::byte*, 64> regions;
  for (const Inputs tensors : {inputs, Inputs(constants), Inputs(outputs)}) {
    for (const Tensor& tensor : tensors) regions.push_back(tensor.address_on(device));
  }
  regions.push_back(arena.data());

  if (!replay || debug_options().kernels || is_observed()) {
    launch(0, steps.size(), regions, inputs);
    return outputs;
  }
  std::vector<Replay::Region> described;
  for (const Inputs tensors : {inputs, Inputs(constants), Inputs(outputs)}) {
    for (const Tensor& tensor : tensors) {
      const bool is_result = described.size() >= inputs.size() + constants.size();
      described.push_back({regions[described.size()], Operand::of(tensor).reach(), !is_result, is_result});
    }
  }
  for (const std::int32_t input : updated) {
    described[input].is_written = true;
    described[input].has_gaps = !is_dense(inputs[input].shape(), inputs[input].strides());
  }
  described.push_back({arena.data(), {0, arena_bytes}, false, false});
  replay->run(*this, described, [&](std::size_t first, std::size_t last, std::span<std::byte* const> placed) {
    launch(first, last, placed, inputs);
  });
  return outputs;
}

void Executable::launch(std::size_t first, std::size_t last, std::span<std::byte* const> regions,
                        Inputs inputs) const {
  const auto storage_of = [&](std::int32_t region) -> Storage* {
    if (region < 0) return nullptr;
    return (region < std::ssize(inputs) ? inputs[region] : constants[region - inputs.size()]).storage().get();
  };

  using Clock = std::chrono::steady_clock;
  const bool is_timed = debug_options().kernels;
  std::string timings;
  SmallVector<std::byte*, 64> addresses;
  for (const Step& step : std::span(steps).subspan(first, last - first)) {
    addresses.clear();
    for (const Address& operand : step.operands)
      addresses.push_back(regions[operand.region] + operand.offset);
    const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
    std::byte* const scratch = regions.back() + step.scratch_offset;
    Storage* const steady = storage_of(step.steady_region);
    if (!is_observed()) [[likely]] {
      run_kernel(*step.kernel, addresses.data(), scratch, steady);
    } else if (is_skipped(*step.work)) {
      skip_kernel(*step.kernel, addresses.data(), steady);
      for (std::size_t i = step.work->operands.size(); i < addresses.size(); ++i) {
        if (step.operands[i].region >= std::ssize(inputs))
          clear_lazily(addresses[i], step.work->results[i - step.work->operands.size()]);
      }
    } else {
      Timing timing(is_one_op ? nullptr : step.work);
      for (const std::byte* const address : addresses) timing.touch(address);
      run_kernel(*step.kernel, addresses.data(), scratch, steady);
    }
    if (is_timed) {
      if (device != nullptr) device->synchronize();
      timings += text("kernel {:10.1f} us  {}\n",
                      std::chrono::duration<double, std::micro>(Clock::now() - start).count(), step.label);
    }
  }
  if (is_timed) debug_print(timings);
}

}  // namespace ascus
