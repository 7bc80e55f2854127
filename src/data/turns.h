#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace ascus::data {

/// A lock that `count` threads may hold at once. GCC 12's own semaphore can miss a release.
class Turns {
 public:
  explicit Turns(std::int64_t count) : free_(count) {}

  void lock() {
    std::unique_lock guard(mutex_);
    released_.wait(guard, [&] { return free_ > 0; });
    --free_;
  }
  void unlock() {
    const std::lock_guard guard(mutex_);
    ++free_;
    released_.notify_one();
  }

 private:
  std::int64_t free_;
  std::mutex mutex_;
  std::condition_variable released_;
};

}  // namespace ascus::data
