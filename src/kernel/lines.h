#pragma once

#include <cstdint>

#include "core/shape.h"

namespace ascus {

/// A row-major tensor as [planes, length, run], for a kernel that works along one axis.
struct Lines {
  Lines(const Shape& shape, std::int64_t axis)
      : planes(element_count(shape.slice(0, axis))),
        length(shape[axis]),
        run(element_count(shape.slice(axis + 1, shape.size()))) {}

  std::int64_t count() const { return planes * run; }
  /// The offset of a line's first element. The next is `run` further on.
  std::int64_t start(std::int64_t line) const { return line / run * length * run + line % run; }

  std::int64_t planes;
  std::int64_t length;
  std::int64_t run;
};

}  // namespace ascus
