#include "core/interrupt.h"

#include <chrono>

namespace ascus {
namespace {

void (*interrupt_check)() = [] {};

}  // namespace

void check_interrupt() {
  using Clock = std::chrono::steady_clock;
  static thread_local Clock::time_point due;
  if (const Clock::time_point now = Clock::now(); now >= due) {
    due = now + std::chrono::milliseconds(100);
    interrupt_check();
  }
}

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

}  // namespace ascus
