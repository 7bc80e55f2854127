#pragma once

#include <cstdint>
#include <vector>

#include "data/dataset.h"
#include "data/transform.h"

namespace ascus::data {

/// Passes the columns `inputs` of each row through a chain of transforms, and names the results `outputs`.
/// No `inputs` means the first column, and no `outputs` the inputs' names. As many outputs as inputs take
/// their places; any other number comes first in the row.
///
/// One worker is the thread that reads the stream. Consecutive maps share workers where they can, so a
/// row changes thread once, however long the pipeline.
///
/// Each map of a pipeline needs a `seed` of its own, for `row_random`.
DatasetPtr map(DatasetPtr input, std::vector<Transform> transforms, Names inputs, Names outputs, int workers, std::uint64_t seed);

}  // namespace ascus::data
