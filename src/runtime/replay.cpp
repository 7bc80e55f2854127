#include "runtime/replay.h"

#include <algorithm>

namespace ascus {
namespace {

/// One move may be a Parameter that was loaded anew, which is not worth copying at every step from then on.
constexpr int kMovesToStandIn = 2;
/// A step over larger tensors takes long enough for its launches to be hidden anyway.
constexpr std::int64_t kLargestStandIn = std::int64_t{64} << 20;
constexpr std::size_t kShortestRecording = 3;

}  // namespace

void Replay::run(const Executable& executable, std::span<const Region> regions, Launch launch) {
  Device& device = *executable.device;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !device.records() || !settle(device, regions)) {
    std::vector<std::byte*> addresses;
    for (const Region& region : regions) addresses.push_back(region.address);
    launch(0, executable.steps.size(), addresses);
    return;
  }
  const auto for_each_stand_in = [&](bool Region::* is_needed, const auto& transfer) {
    for (std::size_t i = 0; i < regions.size(); ++i) {
      const Region& region = regions[i];
      if (std::byte* const stand_in = places_[i].stand_in.data(); stand_in != nullptr && region.*is_needed)
        transfer(stand_in, region.address - region.reach.before, region.reach.bytes);
    }
  };
  for_each_stand_in(&Region::is_read, [&](std::byte* stand_in, std::byte* own, std::int64_t bytes) {
    device.copy(stand_in, own, bytes);
  });
  run_recorded(executable, launch);
  for_each_stand_in(&Region::is_written, [&](std::byte* stand_in, std::byte* own, std::int64_t bytes) {
    device.copy(own, stand_in, bytes);
  });
}

bool Replay::settle(Device& device, std::span<const Region> regions) {
  if (places_.empty()) {
    stream_ = device.stream_id();
    for (const Region& region : regions) places_.push_back({region.address});
    return false;
  }
  // Work on another stream could still be using the stand-ins.
  if (stream_ != device.stream_id()) return false;
  bool has_moved = false;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const auto& [address, reach, is_read, is_written, has_gaps] = regions[i];
    Place& place = places_[i];
    if (place.stand_in.data() != nullptr || place.address == address || reach.bytes == 0) continue;
    if (!std::exchange(has_moved, true) && !recordings_.empty()) patience_ *= 2;
    recordings_.clear();
    place.address = address;
    // Copying it back would undo the writes to any other region that lies in its gaps.
    const bool must_stay = is_written && has_gaps;
    if (++place.moves < kMovesToStandIn || reach.bytes > kLargestStandIn || must_stay) continue;
    place.stand_in = Block(reach.bytes, &device);
    place.address = place.stand_in.data() + reach.before;
  }
  steady_calls_ = has_moved ? 0 : steady_calls_ + 1;
  return steady_calls_ >= patience_;
}

void Replay::run_recorded(const Executable& executable, Launch launch) {
  std::vector<std::byte*> addresses;
  addresses.reserve(places_.size());
  for (const Place& place : places_) addresses.push_back(place.address);
  const std::vector<Executable::Step>& steps = executable.steps;
  recordings_.resize(steps.size());
  for (std::size_t first = 0, last = 0; first < steps.size(); first = last) {
    while (last < steps.size() && steps[last].kernel->only_queues()) ++last;
    if (last - first < kShortestRecording) {
      last = std::min(last + 1, steps.size());
      launch(first, last, addresses);
      continue;
    }
    if (!recordings_[first])
      recordings_[first] = executable.device->record([&] { launch(first, last, addresses); });
    recordings_[first]();
  }
}

}  // namespace ascus
