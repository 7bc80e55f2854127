#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/row.h"

namespace ascus::data {

using Names = std::vector<std::string>;

/// Unwinds a pass that nobody reads any more.
struct Stopped : std::exception {
  const char* what() const noexcept override { return "the dataset pipeline was stopped"; }
};

/// One trip through a dataset. Random orders are a function of a seed and `number` alone, so they depend
/// neither on timing nor on how far earlier passes were read.
struct Pass {
  std::int64_t epoch = 0;
  /// Differs for each epoch, and for each repeat within one.
  std::uint64_t number = 0;
  std::stop_token stop;

  /// Sources call this before each row.
  void check_running() const {
    if (stop.stop_requested()) throw Stopped();
  }
};

struct Length {
  /// In one pass; of an endless dataset, in one repeat.
  std::int64_t rows = 0;
  bool endless = false;
};

/// A node of a pipeline: an immutable recipe for rows, from which any number of passes can be opened.
class Dataset {
 public:
  /// Throws if a name is there twice.
  explicit Dataset(Names columns);
  virtual ~Dataset() = default;

  const Names& columns() const { return columns_; }
  /// Where the named columns are in a row. Throws in the name of `operation` if one is missing.
  Ints positions_of(const Names& names, std::string_view operation) const;

  virtual Length length() const = 0;
  /// The stream must not outlive this dataset.
  virtual Stream open(const Pass& pass) const = 0;

 private:
  Names columns_;
};

using DatasetPtr = std::shared_ptr<const Dataset>;

/// A dataset made from one other, whose columns and length it has unless it says otherwise.
class Operation : public Dataset {
 public:
  explicit Operation(DatasetPtr input) : Dataset(input->columns()), input_(std::move(input)) {}
  Operation(DatasetPtr input, Names columns) : Dataset(std::move(columns)), input_(std::move(input)) {}

  const DatasetPtr& input() const { return input_; }
  Length length() const override { return input_->length(); }

 private:
  DatasetPtr input_;
};

/// `'image', 'label'`
std::string quoted(const Names& names);

}  // namespace ascus::data
