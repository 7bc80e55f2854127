#include "core/fork.h"

#include <omp.h>
#include <pthread.h>

#include <map>

#include "core/threads.h"

namespace ascus {
namespace {

struct Registry {
  std::mutex mutex;
  std::multimap<LockRank, std::mutex*> held;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void before_fork() {
  omp_pause_resource_all(omp_pause_soft);
  registry().mutex.lock();
  for (const auto& [rank, mutex] : registry().held) mutex->lock();
}

void after_fork() {
  for (const auto& [rank, mutex] : registry().held) mutex->unlock();
  registry().mutex.unlock();
}

void in_child() {
  after_fork();
  set_thread_count(1);
}

// One set of handlers, because separate ones would run in an order that depends on what a program used first.
[[maybe_unused]] const int kRegistered = [] {
  // LLVM's OpenMP registers its own at its first use. They must come earlier, as ours call it.
  omp_get_max_threads();
  return pthread_atfork(before_fork, after_fork, in_child);
}();

}  // namespace

std::mutex& fork_safe_mutex(LockRank rank) {
  const std::lock_guard lock(registry().mutex);
  return *registry().held.emplace(rank, new std::mutex)->second;
}

}  // namespace ascus
