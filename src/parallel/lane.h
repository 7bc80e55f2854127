#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace ascus {

/// A thread that runs tasks in turn, beside the program. Tasks must not throw.
class Lane {
 public:
  /// For the collectives that a program starts, to wait for them later. Any other waits until these are done,
  /// so that the ranks need not agree on which ones they wait for at once.
  static Lane& of_calls();
  /// For sums of gradients, which have a channel of their own, and so hold nothing up.
  static Lane& of_gradients();

  void submit(std::function<void()> task);
  /// Waits for the tasks so far. In one of them it returns at once.
  void drain();

 private:
  Lane() = default;
  [[noreturn]] void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;  ///< The first stays while it runs.
  bool has_thread_ = false;
};

}  // namespace ascus
