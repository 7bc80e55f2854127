#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>

#include "data/dataset.h"

// Several tensors as one, along a new first axis.

namespace ascus::data {

/// `items`, of which there is at least one, all need one type. Errors name `column`.
Tensor stack(std::span<const Tensor> items, const std::string& column);

inline constexpr std::int64_t kLongestInBatch = -1;

/// What the items of one column are brought to.
struct Padding {
  /// A size, or `kLongestInBatch`, for each axis. Empty: the longest in all axes.
  Ints shape;
  /// A scalar. Absent: zero, or the empty string.
  Tensor value;
};

/// Like `stack`, with each axis of each item filled up or cut off at its end.
Tensor stack_padded(std::span<const Tensor> items, const Padding& padding, const std::string& column);

/// One batch, into which any threads copy their rows.
class Stacker {
 public:
  explicit Stacker(std::int64_t count) : count_(count) {}

  /// Empties `row`, unless its types are not those of the row that came first.
  void put(std::int64_t index, Row& row);
  /// The batch, once all of `rows` were put. Throws if some did not fit.
  Row finish(std::span<const Row> rows, const Names& columns);

 private:
  void allocate_like(const Row& row);

  std::int64_t count_;
  std::mutex mutex_;
  std::atomic<bool> is_allocated_ = false;
  std::vector<Type> item_types_;
  Row batch_;
};

}  // namespace ascus::data
