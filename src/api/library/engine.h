#pragma once

#include <mutex>

#include "include/api/context.h"

namespace mindspore {

/// Held while the engine's variables and caches are in use, as Python's own lock is in a Python process.
/// A compiled model lets go of it while its kernels run.
std::unique_lock<std::recursive_mutex> lock_engine();

/// Chooses the device and the threads. Throws if none of the context's devices can be used.
void apply_context(Context* context);

bool has_gpu();

}  // namespace mindspore
