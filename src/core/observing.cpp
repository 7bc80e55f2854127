#include "core/observing.h"

#include <pthread.h>

namespace ascus {

std::atomic<std::uint8_t> detail::observers = 0;

void turn(Observer observer, bool on) {
  [[maybe_unused]] static const int registered = pthread_atfork(
      nullptr, nullptr, [] { detail::observers &= static_cast<std::uint8_t>(Observer::DryRun); });
  const auto bit = static_cast<std::uint8_t>(observer);
  if (on) {
    detail::observers |= bit;
  } else {
    detail::observers &= static_cast<std::uint8_t>(~bit);
  }
}

}  // namespace ascus
