#pragma once

#include <string>
#include <vector>

#include "backends/gpu/source.h"

namespace ascus::gpu {

/// Some axes of a domain, counted through by one index, and how each operand moves along them.
class Walk {
 public:
  /// `axes` are outermost first. Neighbours that every operand crosses evenly become one.
  Walk(const Shape& domain, const Axes& axes, const std::vector<Strides>& strides);

  std::int64_t count() const;

  /// Statements that give each operand's offset at `index` the name `<prefix><operand>`. Unless the source is
  /// specialized, there are `least_rank` axes at least, so that lesser ranks need no binaries of their own.
  std::string offsets(Source& source, const std::string& index, const std::string& prefix,
                      std::size_t least_rank) const;

 private:
  Ints sizes_;
  std::vector<Strides> strides_;
};

}  // namespace ascus::gpu
