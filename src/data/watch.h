#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "data/dataset.h"

// The operations that give their input's rows as they are, and tell of their passing.

namespace ascus::data {

enum class Event : std::uint8_t { Begin, NextRow, End };

/// Calls `notify` before a pass opens `input`, when it has read a row, and when it finds no more.
/// It may wait for the consumer, so no later stage reads ahead.
DatasetPtr watched(DatasetPtr input, std::function<void(Event)> notify);

struct Stopwatch {
  std::atomic<std::int64_t> nanoseconds = 0;
  std::atomic<std::int64_t> rows = 0;
};

/// Adds the time spent in `input`, and the rows that it gave, to `stopwatch`.
DatasetPtr timed(DatasetPtr input, std::shared_ptr<Stopwatch> stopwatch);

}  // namespace ascus::data
