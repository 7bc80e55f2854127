#pragma once

#include "backends/gpu/source.h"
#include "kernel/lines.h"

namespace ascus::gpu {

/// Gives the body the `length` of a tensor's `lines`, the `run` between their elements, and the `$start` of
/// the one that it calls `line`.
inline void describe(Source& source, const Lines& lines) {
  source.count("lines", lines.count());
  source.size("length", lines.length);
  source.size("run", lines.run);
  source.define("start", "(line / run * length * run + line % run)");
}

}  // namespace ascus::gpu
