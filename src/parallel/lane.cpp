#include "parallel/lane.h"

#include <thread>

#include "core/interrupt.h"
#include "core/threads.h"

namespace ascus {
namespace {

thread_local const Lane* own_lane = nullptr;

}  // namespace

// Neither is destroyed, since its thread never ends.

Lane& Lane::of_calls() {
  static auto* const lane = new Lane();
  return *lane;
}

Lane& Lane::of_gradients() {
  static auto* const lane = new Lane();
  return *lane;
}

void Lane::submit(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  if (!std::exchange(has_thread_, true)) std::thread([this] { work(); }).detach();
  changed_.notify_all();
}

void Lane::drain() {
  const auto is_idle_within = [this](std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, time, [this] { return tasks_.empty(); });
  };
  if (own_lane == this || is_idle_within({})) return;
  let_others_run([&] {
    while (!is_idle_within(std::chrono::milliseconds(100))) check_interrupt();
  });
}

void Lane::work() {
  own_lane = this;
  work_alone();
  for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
    changed_.wait(lock, [this] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    tasks_.pop_front();
  }
}

}  // namespace ascus
