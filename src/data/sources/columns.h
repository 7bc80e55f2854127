#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/source.h"
#include "data/sources/file_reader.h"

// The parts from which a table of a corpus is put together.

namespace ascus::data {

/// Strings, end to end in one buffer.
class Strings {
 public:
  void add(std::string_view string) {
    bytes_ += string;
    bounds_.push_back(std::ssize(bytes_));
  }
  std::int64_t size() const { return std::ssize(bounds_) - 1; }
  std::string_view operator[](std::int64_t i) const {
    return std::string_view(bytes_).substr(bounds_[i], bounds_[i + 1] - bounds_[i]);
  }

 private:
  std::string bytes_;
  std::vector<std::int64_t> bounds_{0};
};
using StringsPtr = std::shared_ptr<const Strings>;

/// One column of a table, or a few that are read together.
struct Column {
  std::int64_t rows = 0;
  std::function<Row(std::int64_t index)> read;
  bool is_callback = false;
};

/// The slices of `all` along its first axis.
Column dense_column(const Tensor& all);
/// The elements of all rows, end to end, and an Int64 matrix with the shape of each, padded with -1.
Column ragged_column(const Tensor& elements, const Tensor& shapes);
Column text_column(const StringsPtr& strings);
/// Like `text_column`, for transforms that read the files themselves. Their errors name the path.
Column path_column(const StringsPtr& paths);
/// The index itself, as an Int64 scalar.
Column index_column(std::int64_t rows);
/// Uniform noise that depends on `seed` and the index alone: floats from 0 to 1, and integers of any
/// value. A negative size in `shape` is drawn for each row.
Column random_column(std::int64_t rows, DType dtype, const Shape& shape, std::uint64_t seed);
/// The contents of the files `names`, of which relative ones follow `folder`: a UInt8 vector, or with
/// `as_text` a string.
Column file_column(const std::string& folder, const StringsPtr& names, bool as_text);

/// Records of equal size, which follow a header of `offset` bytes in each file.
struct Records {
  Names paths;
  std::vector<std::int64_t> counts;
  std::int64_t offset = 0;
  std::int64_t size = 0;
};
/// A UInt8 image `(height, width, channels)` from each record, whose elements lie at `start` and `strides`.
Column record_column(const Records& records, const Ints& shape, const Ints& strides, std::int64_t start);

/// Passes each row of `column` through `transforms`. Their errors, and later ones, name its file.
Column transformed(const Column& column, const std::vector<Transform>& transforms);

Table joined(const Names& names, const std::vector<Column>& columns);

/// Streams files whose rows are already in `tables`, one for each of `paths`.
FileReader table_reader(const Names& paths, const std::vector<Table>& tables);

}  // namespace ascus::data
