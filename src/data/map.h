#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "data/dataset.h"
#include "data/parallel.h"
#include "data/transform.h"

namespace ascus::data {

/// Passes the columns `inputs` of each row through a chain of transforms, and names the results `outputs`.
/// No `inputs` means the first column, and no `outputs` the inputs' names.
///
/// One worker is the thread that reads the stream. Consecutive maps share workers where they can, so a
/// row changes thread once, however long the pipeline.
///
/// Each map of a pipeline needs a `seed` of its own, for `row_random`.
DatasetPtr map(DatasetPtr input, std::vector<Transform> transforms, Names inputs, Names outputs, int workers,
               std::uint64_t seed);

/// What becomes of a row on which a transform fails.
struct Tolerance {
  /// Whether a copy of a nearby good row stands in for it. Otherwise it is left out, and still counts in
  /// `length`.
  bool replaces = false;
  /// Is told of each error, on any thread.
  std::function<void(const std::exception_ptr&)> report;
};

/// What `map` has just returned, with its own transforms' errors tolerated.
DatasetPtr tolerating(const DatasetPtr& mapped, Tolerance tolerance);

/// The rows for whose columns `inputs` (by default all) `predicate` gives a true Bool scalar. Its `length` is
/// its input's, so it needs to be `counted`.
DatasetPtr filter(DatasetPtr input, Transform predicate, const Names& inputs, int workers,
                  std::uint64_t seed);

/// Puts `results` into `row`, which is tensors or their names. As many as there are `inputs` take their
/// places; any other number comes first in the row.
template <class Columns>
void place_results(Columns results, const Ints& inputs, Columns& row) {
  if (results.size() == inputs.size()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) row[inputs[i]] = std::move(results[i]);
    return;
  }
  for (std::int64_t i = 0; i < std::ssize(row); ++i) {
    if (!inputs.contains(i)) results.push_back(std::move(row[i]));
  }
  row = std::move(results);
}

/// A map taken apart, for a later stage to run on its own threads.
struct RowWork {
  DatasetPtr input;
  Work work;
  Parallelism parallelism;
};

/// Nothing unless `dataset` is a map that gives one row for each that it reads.
std::optional<RowWork> work_of(const Dataset& dataset, const Pass& pass);

/// Moves an operation that only chooses rows to before the maps that `input` ends with, and saves their work
/// on the other rows.
DatasetPtr beneath_maps(const DatasetPtr& input, const std::function<DatasetPtr(const DatasetPtr&)>& choose);

}  // namespace ascus::data
