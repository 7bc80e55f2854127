#pragma once

#include <map>
#include <memory>

#include "core/primitive.h"
#include "parallel/carrier.h"

namespace ascus {

/// Tensors of one dtype, summed over a group as one, while the program goes on. It can be traced, but
/// neither differentiated nor mapped.
class Bucket {
 public:
  /// Starts, after `previous` if there is one: all ranks must start their buckets in one order. With
  /// `scatters`, each tensor is as for `reduce_scatter`, and otherwise as for `all_reduce`.
  Bucket(Inputs tensors, const Group& group, bool scatters, const Bucket* previous);

  /// Waits for the sums. Call it once.
  Tensors finish() const;

  struct Work;

 private:
  std::shared_ptr<Work> work_;
  Tensor ticket_;
};

/// Restates the ops of buckets as plain collectives, for a file, which has no way to overlap them.
class BucketsInTurn {
 public:
  /// Nothing for any other op.
  Tensors restate(const Primitive& primitive, Inputs inputs);

 private:
  std::map<const Bucket::Work*, Tensor> started_;
};

}  // namespace ascus
