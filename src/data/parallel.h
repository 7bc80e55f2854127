#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "data/dataset.h"

// Work on many rows at once, whose results keep their order.
//
// Only the thread that reads the result reads the input, and how far ahead never depends on timing. So all of
// a pipeline's Python code that has one worker runs on one thread, in a fixed order. An exception from the
// input or the work comes in its row's turn. Destroying a stream waits for the rows that workers have begun.

namespace ascus::data {

/// Changes a row, given how many came before it.
using Work = std::function<void(Row& row, std::int64_t ordinal)>;

struct Parallelism {
  int workers = 1;
  /// Whether the work includes the user's code, which may take any time or wait for anything.
  bool calls_back = false;
  /// Whether input may be read before its result is asked for. Not if that input waits for the consumer.
  bool reads_ahead = true;

  /// What is left of it for work on the rows of `input` in `pass`.
  Parallelism over(const Dataset& input, const Pass& pass) const;
};

/// The rows of `input`, each changed by `work`. It reads at most two small chunks a worker ahead.
Stream in_parallel(Stream input, Work work, Parallelism parallelism);

/// Leaves out the rows that some work has emptied.
Stream without_empty_rows(Stream rows);

/// The rows of one batch.
struct Group {
  std::vector<Row> rows;
  /// Whether the batch is too short to be given.
  bool is_dropped = false;
  /// What the input threw after these rows.
  std::exception_ptr error;
};
/// Gives nothing at the end, and after an error.
using Groups = std::function<std::optional<Group>()>;

/// One batch for each group. A worker copies each row into its batch as soon as `work` has changed it, while
/// the row is in its cache. `columns` must outlive the stream.
Stream batches_in_parallel(Groups groups, Work work, Parallelism parallelism, const Names& columns);

}  // namespace ascus::data
