#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "data/dataset.h"
#include "data/parallel.h"
#include "data/stack.h"
#include "data/transform.h"

// The operations that stack rows along a new first axis.

namespace ascus::data {

/// Which consecutive rows make a batch.
struct Grouping {
  std::int64_t size = 1;
  /// Replaces `size`: the number of rows, at least one, in a given batch of a given epoch.
  std::function<std::int64_t(std::int64_t epoch, std::int64_t batch)> choose_size;
  bool drop_remainder = false;
};

/// After a `map`, its workers write their rows straight into the batch, and `parallelism` is not needed.
DatasetPtr batch(DatasetPtr input, Grouping grouping, Parallelism parallelism);

/// By column name. The other columns are padded with zeros, to the longest in the batch.
using Paddings = std::vector<std::pair<std::string, Padding>>;

DatasetPtr padded_batch(DatasetPtr input, Grouping grouping, const Paddings& paddings,
                        Parallelism parallelism);

/// Batches whose columns `inputs` go through `function` and become `outputs`, which are placed as by `map`.
/// No `inputs` means all columns.
///
/// `function` gets the epoch, the batch's number, and the items of one column after another. It gives an
/// Int64 vector, then the results. For each output, the vector holds the number of results (at least one) to
/// be stacked, or -1 for one that is the whole column.
DatasetPtr mapped_batch(DatasetPtr input, Grouping grouping, Transform function, Names inputs, Names outputs,
                        Parallelism parallelism, std::uint64_t seed);

struct Buckets {
  /// Bucket i takes the lengths below `boundaries[i]` that no earlier one takes, and the last takes the rest.
  std::vector<std::int64_t> boundaries;
  std::vector<std::int64_t> batch_sizes;
  /// Gives the length, as an Int64 scalar, for the measured columns.
  Transform measure;
  /// Whether `kLongestInBatch` means the longest length that the bucket could hold.
  bool pad_to_boundary = false;
  bool drop_remainder = false;
};

/// The measure of one column: the size of its first axis, or 0 if it has none.
Transform first_axis();

/// Padded batches of rows with similar lengths. Its `length` is its input's, so it needs to be `counted`.
DatasetPtr bucket_batch(const DatasetPtr& input, const Names& measured, Buckets buckets,
                        const Paddings& paddings);

}  // namespace ascus::data
