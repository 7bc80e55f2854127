#pragma once

#include <chrono>

// A child inherits every lock that another thread holds, and would wait for it for ever. The users' code
// that our threads run may take any lock (an import's, a library's), so we fork between its calls.

namespace ascus::data {

/// Marks the calling thread as running the user's code.
class InCallback {
 public:
  /// Waits while another thread forks, unless that one may need something (the GIL) that this one holds.
  explicit InCallback(bool may_wait);
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;
  ~InCallback();
};

/// Keeps callbacks from starting, and gives those on other threads `patience` to end: one may never do so.
void hold_callbacks(std::chrono::milliseconds patience);
/// For the parent. A child starts with none held.
void release_callbacks();

}  // namespace ascus::data
