#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "data/dataset.h"

namespace ascus::data {

/// A format whose files are read from start to end. Several threads may call its functions at once.
struct FileReader {
  Names columns;
  /// The rows of one file. Errors name the file.
  std::function<Stream(const std::string& path)> open;
  /// The number of rows in one file. Optional: without it, they are read and counted.
  std::function<std::int64_t(const std::string& path)> count;
};

}  // namespace ascus::data
