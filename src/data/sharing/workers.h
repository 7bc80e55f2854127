#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>

#include "data/transform.h"

// Both sides of a transform that runs in worker processes. Python starts the processes; rows then pass
// without the parent's GIL, so a busy training loop does not hold the workers up.

namespace ascus::data {

/// One end of the link between a parent and a worker. Whoever is given it owns the descriptors.
struct LinkEnd {
  int socket = -1;
  /// An anonymous file that both sides map, or -1.
  int memory = -1;
  /// A row of more bytes that this end sends goes through the socket.
  std::int64_t largest_shared = 0;
};

/// The parent's side.
class WorkerPool {
 public:
  struct Hooks {
    /// Calls `add` for each worker, if a row comes before anyone has.
    Transform start;
    /// Gets what a worker gave to `WorkerLoop::fail`, as a vector of bytes, and throws.
    Transform raise;
    /// Gets the id of a worker that has spent `patience` on a row.
    Transform report_slow;
  };

  WorkerPool(std::string who, Hooks hooks, std::chrono::seconds patience);

  /// `process` is a child that leads a process group of its own.
  void add(pid_t process, const LinkEnd& end) const;
  /// Has an idle worker transform the row, and carries `row_random` there and back.
  Transform transform() const;
  /// Ends the workers and their own children, and frees their memory. It takes half a second at most.
  void close() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A worker's side.
class WorkerLoop {
 public:
  /// From now on, this process ends when `parent` does, whatever it is busy with.
  WorkerLoop(pid_t parent, const LinkEnd& end);

  /// Answers until the parent hangs up. Before each row, `seed` gets a UInt64 that only that row has.
  /// If this throws, call `fail`, and then this again.
  void serve(const Transform& seed, const Transform& work) const;
  void fail(std::string_view description) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace ascus::data
