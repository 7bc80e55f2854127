#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/sources/file_reader.h"

// Rows from TFRecord files of `Example` messages, each a map from names to lists of bytes, floats or
// integers.

namespace ascus::data::records {

struct ExampleColumn {
  std::string name;
  /// Numbers are cast to it, but floats not to integers. Bytes become String, Bytes, or UInt8 padded with
  /// spaces to the longest.
  DType dtype = DType::UInt8;
  /// Without a shape, a column is a vector, unless its rank is 0 and it has one value.
  std::int64_t rank = 1;
  std::optional<std::vector<std::int64_t>> shape;
  /// Whether a record that lacks the feature gives no tensor, rather than an error. Not for pipelines.
  bool is_optional = false;
};

/// The features of the first record, sorted, as vectors. Nothing if the file has no record.
std::optional<std::vector<ExampleColumn>> example_columns(const std::string& path, bool compressed);

FileReader example_reader(std::vector<ExampleColumn> columns, bool compressed);

}  // namespace ascus::data::records
