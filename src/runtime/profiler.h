#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/work.h"

namespace ascus {

/// One run of a kernel. Those of a branch or a loop lie within its own.
struct Span {
  WorkPtr work;
  SourceLine source;
  /// In nanoseconds of the steady clock.
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int32_t thread = 0;
  std::int64_t live_bytes = 0;  ///< As it ends.
  /// Of its operands, then of its results. They tell which kernel read what another wrote.
  SmallVector<const std::byte*, 4> addresses;
};

/// While `Observer::Profiler` is on, the time that one lives is a span. On a device it waits for the kernel.
class Timing {
 public:
  explicit Timing(const WorkPtr& work);
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;
  ~Timing();

  void touch(const std::byte* address) { span_.addresses.push_back(address); }

 private:
  Span span_;
};

struct Profile {
  std::vector<Span> spans;
  /// How many more there were than are kept.
  std::int64_t dropped = 0;
};

/// Those of all threads since the last call.
Profile take_profile();

}  // namespace ascus
