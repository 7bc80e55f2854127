#include "core/threads.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <limits>
#include <string>

#include "core/allocator.h"
#include "core/error.h"

namespace ascus {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<int>::max();

/// An unlimited quota reads "max" (cgroup v2) or -1 (v1).
std::int64_t cores_in_quota(std::istream& quota_file, std::istream& period_file) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  const bool limited = quota_file >> quota && period_file >> period && quota > 0 && period > 0;
  return limited ? ceil_div(quota, period) : kUnlimited;
}

int default_thread_count() {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  std::ifstream v2("/sys/fs/cgroup/cpu.max");
  std::ifstream v1_quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream v1_period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  return static_cast<int>(std::min(
      {std::int64_t{omp_get_num_procs()}, cores_in_quota(v2, v2), cores_in_quota(v1_quota, v1_period)}));
}

thread_local bool is_alone = false;

std::atomic<int>& configured_count() {
  static std::atomic<int> count = default_thread_count();
  return count;
}

/// Linux may wake a worker on its waker's core though another is idle. The two then take turns to spin and
/// sleep, are never both waiting to run, and so are never parted: every kernel takes some 0.3 ms longer.
void move_off_core(int taken) {
  if (taken < 0 || sched_getcpu() != taken) return;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < thread_count()) return;
  cpu_set_t others = allowed;
  CPU_CLR(taken, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

int thread_count() { return is_alone ? 1 : configured_count().load(std::memory_order_relaxed); }

void work_alone() { is_alone = true; }

void set_thread_count(int count) {
  // OpenMP ends the process if it cannot start them all.
  constexpr int kMostThreads = 4096;
  if (count < 1 || count > kMostThreads)
    throw ValueError("the number of threads must be from 1 to {}, but got {}", kMostThreads, count);
  configured_count() = count;
  use_thread_pool();
}

int available_threads() { return omp_in_parallel() != 0 ? 1 : thread_count(); }

void use_thread_pool() {
  if (const int count = thread_count(); omp_get_max_threads() != count) omp_set_num_threads(count);
}

void parallel_for(std::int64_t count, std::int64_t grain,
                  FunctionRef<void(std::int64_t, std::int64_t)> body) {
  const std::int64_t useful = count / grain;
  if (useful < 2 || available_threads() == 1) {
    if (count > 0) body(0, count);
    return;
  }
  std::exception_ptr failure;
  const int callers_core = sched_getcpu();
  // The team is always whole: libgomp ends and restarts threads when its size changes.
#pragma omp parallel num_threads(thread_count())
  {
    const std::int64_t parts = std::min<std::int64_t>(useful, omp_get_num_threads());
    const std::int64_t part = omp_get_thread_num();
    if (part > 0) move_off_core(callers_core);
    try {
      if (part < parts) body(count * part / parts, count * (part + 1) / parts);
    } catch (...) {
#pragma omp critical
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ascus
