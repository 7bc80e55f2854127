#pragma once

#include <cstdint>
#include <functional>

#include "data/row.h"

namespace ascus::data {

/// Changes a row, given how many came before it.
using Work = std::function<void(Row& row, std::int64_t ordinal)>;

/// The rows of `input`, in their order, each changed by `work` on one of `workers` threads.
///
/// Only the thread that reads the result reads `input`, at most two chunks a worker ahead. Chunks have up to
/// `longest_chunk` rows, fewer when these are large; they never depend on timing. An exception from `input`
/// or `work` comes in its row's turn. Destroying the stream waits for the rows that workers have begun.
Stream in_parallel(Stream input, Work work, int workers, std::int64_t longest_chunk);

}  // namespace ascus::data
