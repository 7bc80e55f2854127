#pragma once

#include <atomic>
#include <cstdint>

// The switches of the tools that look inside a run. While all are off, an op pays for reading one word.

namespace ascus {

enum class Observer : std::uint8_t {
  Profiler = 1,
  Inspector = 2,
  DryRun = 4,  ///< Memory is allocated as usual, but large kernels do not run, and their results are zeros.
};

namespace detail {
extern std::atomic<std::uint8_t> observers;
}  // namespace detail

inline bool is_observed() { return detail::observers.load(std::memory_order_relaxed) != 0; }
inline bool is_on(Observer observer) {
  return (detail::observers.load(std::memory_order_relaxed) & static_cast<std::uint8_t>(observer)) != 0;
}

/// A forked child has the dry run of its parent, and neither of the others.
void turn(Observer observer, bool on);

}  // namespace ascus
