#include "core/transport.h"

#include <mutex>

#include "core/fork.h"

namespace ascus {
namespace {

std::mutex& mutex = fork_safe_mutex(LockRank::Outer);

/// Never destroyed, because the threads of a job that was not left may outlive every static object.
std::shared_ptr<Transport>& current() {
  static auto* const kept = new std::shared_ptr<Transport>();
  return *kept;
}

}  // namespace

std::shared_ptr<Transport> transport() {
  const std::scoped_lock lock(mutex);
  return current();
}

void set_transport(std::shared_ptr<Transport> chosen) {
  const std::scoped_lock lock(mutex);
  current().swap(chosen);
}

}  // namespace ascus
