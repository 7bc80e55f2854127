#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "core/device.h"
#include "runtime/executable.h"

namespace ascus {

/// Runs an executable's launches as recordings, one for each stretch between kernels that wait for the host.
///
/// A recording has its addresses built in. Parameters and the arena keep theirs from call to call; a region
/// that keeps moving, such as a batch or a result, is copied through memory that stays put.
class Replay {
 public:
  struct Region {
    std::byte* address;
    Reach reach;
    bool is_read;
    bool is_written;
    bool has_gaps = false;
  };
  /// Queues the steps [first, last), with their regions at the given addresses.
  using Launch = FunctionRef<void(std::size_t first, std::size_t last, std::span<std::byte* const> regions)>;

  void run(const Executable& executable, std::span<const Region> regions, Launch launch);

 private:
  struct Place {
    std::byte* address = nullptr;  ///< As the recordings have it.
    int moves = 0;
    Block stand_in;
  };

  /// Returns whether the recordings' addresses can be used for this call.
  bool settle(Device& device, std::span<const Region> regions);
  void run_recorded(const Executable& executable, Launch launch);

  std::mutex mutex_;
  std::vector<Place> places_;
  std::uint64_t stream_ = 0;
  /// By first step.
  std::vector<std::function<void()>> recordings_;
  /// Recording costs several runs, so each one that goes to waste doubles the wait for the next.
  std::int64_t patience_ = 1;
  std::int64_t steady_calls_ = 0;
};

}  // namespace ascus
