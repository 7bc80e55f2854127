#include "backends/gpu/sequence.h"

#include <algorithm>

#include "backends/gpu/kernels.h"
#include "core/strides.h"

namespace ascus::gpu {

Sequence::Place Sequence::temporary(std::int64_t bytes) {
  return Place(static_cast<int>(Place::kScratch)) +
         std::exchange(temporary_bytes_, temporary_bytes_ + round_up(bytes, kAlignment));
}

void Sequence::add(KernelPtr kernel, std::vector<Place> operands) {
  inner_scratch_bytes_ = std::max(inner_scratch_bytes_, kernel->scratch_bytes());
  steps_.push_back({std::move(kernel), std::move(operands)});
}

void Sequence::copy(const Operand& from, Place source, const Operand& to, Place target) {
  if (element_count(to.type.shape) == 0) return;
  add(copier(from, to), {source, target});
  steps_.back().is_idle_in_place =
      from.type == to.type && same_strides(to.type.shape, from.strides, to.strides);
}

void Sequence::run(std::byte* const* operands, std::byte* scratch) const {
  SmallVector<std::byte*, 16> addresses;
  for (const Step& step : steps_) {
    addresses.clear();
    for (const Place& place : step.operands)
      addresses.push_back((place.operand == Place::kScratch ? scratch : operands[place.operand]) +
                          place.offset);
    if (!step.is_idle_in_place || addresses[0] != addresses[1])
      step.kernel->run(addresses.data(), scratch + temporary_bytes_);
  }
}

bool Sequence::may_overwrite(std::size_t input, std::size_t output) const {
  return std::ranges::find(overwrites_, std::pair(input, output)) != overwrites_.end();
}

bool Sequence::only_queues() const {
  return std::ranges::all_of(steps_, [](const Step& step) { return step.kernel->only_queues(); });
}

KernelPtr in_single(const Lowering& lowering, const std::function<KernelPtr(const Lowering&)>& lower) {
  auto sequence = std::make_shared<Sequence>();
  Lowering widened = lowering;
  std::vector<Sequence::Place> places;
  for (Operands* group : {&widened.inputs, &widened.outputs}) {
    for (Operand& operand : *group) {
      operand.type.dtype = compute_type(operand.type.dtype);
      const Reach reach = operand.reach();
      places.push_back(sequence->temporary(reach.bytes) + reach.before);
    }
  }
  const std::size_t inputs = lowering.inputs.size();
  for (std::size_t i = 0; i < inputs; ++i)
    sequence->copy(lowering.inputs[i], i, widened.inputs[i], places[i]);
  sequence->add(lower(widened), places);
  for (std::size_t i = 0; i < lowering.outputs.size(); ++i)
    sequence->copy(widened.outputs[i], places[inputs + i], lowering.outputs[i], inputs + i);
  return sequence;
}

}  // namespace ascus::gpu
