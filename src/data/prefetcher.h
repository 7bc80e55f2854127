#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "data/dataset.h"

namespace ascus::data {

/// Reads one epoch of a dataset on a thread of its own, at most `capacity` rows ahead of its consumer.
///
/// A callback may never return, so nothing here waits without a limit: the thread is not joined, and owns
/// all that it uses.
class Prefetcher {
 public:
  Prefetcher(DatasetPtr dataset, std::int64_t epoch, std::int64_t capacity, bool is_serial);
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  /// Asks the thread to stop.
  ~Prefetcher();

  /// Whether `next` has its answer, within `patience`. Throws in a forked child, which lacks the thread.
  bool wait(std::chrono::milliseconds patience);
  /// After `wait`: the next row, or nothing at the end. If the pipeline failed, every call after its last
  /// good row throws that error.
  std::optional<Row> next();

  /// Asks the thread to stop, and gives it `patience` to do so.
  void stop(std::chrono::milliseconds patience);

 private:
  struct Channel;

  bool is_inherited() const;

  std::shared_ptr<Channel> channel_;
  pid_t process_;
};

}  // namespace ascus::data
