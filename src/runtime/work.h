#pragma once

#include <memory>
#include <string>

#include "core/primitive.h"
#include "core/source.h"

namespace ascus {

/// What a kernel does, for the tools that watch it run.
struct Work {
  static std::shared_ptr<const Work> of(const Primitive& primitive, Inputs inputs);

  /// That of the ops in it, as in "dense + fused(add, max)".
  std::string name() const;
  /// The multiplications and additions of its products, convolutions, attention and recurrent layers, counted
  /// as in their definitions.
  double flops() const;

  PrimitivePtr primitive;  ///< Null for a copy.
  Types operands;
  Types results;
  SourceLine source;  ///< Unknown for an eager op, whose kernel serves every line.
};
using WorkPtr = std::shared_ptr<const Work>;

}  // namespace ascus
