#include "runtime/executable.h"

#include <chrono>

#include "core/debug.h"
#include "core/error.h"
#include "runtime/prepared.h"

namespace ascus {

Tensors Executable::run(Inputs inputs) const {
  Tensors outputs;
  for (const Operand& result : results) outputs.push_back(Tensor::empty(result.type, result.strides));
  // Borrowed for the call, so that executables share arenas and one may run on several threads.
  const Block arena(arena_bytes);

  SmallVector<std::byte*, 64> regions;
  for (const Inputs tensors : {inputs, Inputs(constants), Inputs(outputs)}) {
    for (const Tensor& tensor : tensors) regions.push_back(tensor.bytes());
  }
  regions.push_back(arena.data());

  const auto storage_of = [&](std::int32_t region) -> Storage* {
    if (region < 0) return nullptr;
    return (region < std::ssize(inputs) ? inputs[region] : constants[region - inputs.size()]).storage().get();
  };

  using Clock = std::chrono::steady_clock;
  const bool is_timed = debug_options().kernels;
  std::string timings;
  SmallVector<std::byte*, 64> addresses;
  for (const Step& step : steps) {
    addresses.clear();
    for (const Address& operand : step.operands)
      addresses.push_back(regions[operand.region] + operand.offset);
    const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
    run_kernel(*step.kernel, addresses.data(), arena.data() + step.scratch_offset,
               storage_of(step.steady_region));
    if (is_timed) {
      timings += text("kernel {:10.1f} us  {}\n",
                      std::chrono::duration<double, std::micro>(Clock::now() - start).count(), step.label);
    }
  }
  if (is_timed) debug_print(timings);
  return outputs;
}

}  // namespace ascus
