#include "runtime/profiler.h"

#include <unistd.h>

#include <chrono>
#include <deque>
#include <mutex>

#include "core/device.h"
#include "core/fork.h"
#include "core/observing.h"

namespace ascus {
namespace {

/// A profile of a whole run of training would otherwise fill the memory.
constexpr std::size_t kMostSpans = 500'000;

std::mutex& log_mutex = fork_safe_mutex(LockRank::Outer);

struct Log {
  /// It never moves its elements, which would show in some step's time.
  std::deque<Span> spans;
  std::int64_t dropped = 0;
};

Log& log() {
  static auto* const all = new Log();
  return *all;
}

std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Timing::Timing(const WorkPtr& work) {
  if (!is_on(Observer::Profiler) || !work) return;
  span_.work = work;
  const Crediting credit(work->source);
  span_.source = current_source();
  span_.start = now();
}

Timing::~Timing() {
  if (!span_.work || std::uncaught_exceptions() > 0) return;
  thread_local const std::int32_t thread = gettid();
  Device* const device = active_device();
  try {
    if (device != nullptr) device->synchronize();
  } catch (const std::exception&) {
    // The device will fail again at the next op, which can say so.
    return;
  }
  span_.end = now();
  span_.thread = thread;
  span_.live_bytes = device != nullptr ? device->live_bytes() : memory_stats().live_bytes;
  Log& all = log();
  const std::scoped_lock lock(log_mutex);
  if (all.spans.size() < kMostSpans) {
    all.spans.push_back(std::move(span_));
  } else {
    ++all.dropped;
  }
}

Profile take_profile() {
  Log& all = log();
  const std::scoped_lock lock(log_mutex);
  Profile taken{{std::move_iterator(all.spans.begin()), std::move_iterator(all.spans.end())},
                std::exchange(all.dropped, 0)};
  all.spans.clear();
  return taken;
}

}  // namespace ascus
