#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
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

/// An error that is no fault of the row at hand, so that skipping the row would not help.
struct Fatal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One trip through a dataset. Random orders are a function of a seed and `number` alone, so they depend
/// neither on timing nor on how far earlier passes were read.
struct Pass {
  std::int64_t epoch = 0;
  /// Differs for each epoch, and for each repeat within one.
  std::uint64_t number = 0;
  std::stop_token stop;
  /// Whether every stage runs on the thread that reads the stream, to be debugged or timed.
  bool is_serial = false;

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

  /// How many threads share the work of this stage itself.
  virtual int workers() const { return 1; }
  /// Whether a row may be read before the rows before it have left the pipeline. Not if it waits for that.
  virtual bool can_be_read_ahead() const { return true; }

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
  bool can_be_read_ahead() const override { return input_->can_be_read_ahead(); }

 private:
  DatasetPtr input_;
};

/// `'image', 'label'`
std::string quoted(const Names& names);

}  // namespace ascus::data
