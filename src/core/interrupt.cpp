#include "core/interrupt.h"

#include <chrono>

namespace ascus {
namespace {

void (*interrupt_check)() = [] {};
void (*chosen_waiter)(FunctionRef<void()>) = [](FunctionRef<void()> wait) { wait(); };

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

void let_others_run(FunctionRef<void()> wait) { chosen_waiter(wait); }

void set_waiter(void (*waiter)(FunctionRef<void()>)) { chosen_waiter = waiter; }

}  // namespace ascus
