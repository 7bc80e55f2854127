#pragma once

#include <cstddef>

#include "runtime/work.h"

namespace ascus {

/// Whether a dry run leaves this out. Small kernels run, since counters, sizes and indices come from them.
bool is_skipped(const Work& work);

/// Makes zeros of a result that no kernel wrote, touching few of its pages. The memory must be our own.
void clear_lazily(std::byte* address, const Type& type);

}  // namespace ascus
