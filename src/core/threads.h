#pragma once

#include <cstdint>

#include "core/function_ref.h"

namespace ascus {

/// How many threads kernels use: OMP_NUM_THREADS if set, else what CPU affinity and the cgroup
/// quota allow. A forked child uses one.
int thread_count();
void set_thread_count(int count);
/// Makes `thread_count()` 1 for the calling thread, which works beside the one that has the pool.
void work_alone();
/// How many a `parallel_for` from here would get: one, inside another.
int available_threads();

/// Gives the calling thread's OpenMP regions (oneDNN's and OpenBLAS's too) `thread_count()` threads.
void use_thread_pool();

/// Splits [0, count) into one range per thread, of at least `grain` items each; less work than two
/// grains stays on the calling thread. The first exception from `body` is rethrown here.
void parallel_for(std::int64_t count, std::int64_t grain, FunctionRef<void(std::int64_t, std::int64_t)> body);

/// The grain for items that each touch `elements` elements: below it, waking a thread costs more than it
/// saves.
constexpr std::int64_t grain_for(std::int64_t elements) { return 1 + 16384 / (elements + 1); }

}  // namespace ascus
