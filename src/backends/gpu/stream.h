#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "backends/gpu/driver.h"

namespace ascus::gpu {

/// A queue that knows when it was last given work. Times are `next_serial`'s.
class Stream {
 public:
  Stream(std::unique_ptr<Queue> queue, int priority) : queue_(std::move(queue)), priority_(priority) {}

  /// The one way to give it work.
  template <class Work>
  void submit(const Work& work) {
    work(*queue_);
    last_use_ = next_serial();
  }

  /// An event after all its work so far.
  EventPtr fence() {
    const std::lock_guard lock(mutex_);
    if (!fence_ || fenced_at_ < last_use_) {
      fenced_at_ = next_serial();
      fence_ = queue_->mark(false);
    }
    return fence_;
  }
  EventPtr mark(bool is_timed) { return queue_->mark(is_timed); }
  void wait_for(const Event& event) {
    submit([&](Queue& queue) { queue.wait_for(event); });
  }
  void finish() { queue_->finish(); }

  bool was_used_since(std::uint64_t time) const { return last_use_ > time; }
  std::uint64_t id() const { return id_; }
  int priority() const { return priority_; }

 private:
  std::unique_ptr<Queue> queue_;
  int priority_;
  std::uint64_t id_ = next_serial();
  std::atomic<std::uint64_t> last_use_ = 0;
  std::mutex mutex_;
  EventPtr fence_;
  std::uint64_t fenced_at_ = 0;
};

}  // namespace ascus::gpu
