#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "data/sources/file_reader.h"

namespace ascus::data {

/// Files of one format. It outlives the pipelines made from it, so that they share its counts of rows.
class FileSet {
 public:
  FileSet(Names paths, FileReader reader);

  const Names& columns() const { return reader_.columns; }
  std::int64_t size() const { return std::ssize(paths_); }
  Stream open(std::int64_t file) const;
  std::int64_t rows_in(std::int64_t file) const;
  std::int64_t rows() const;

 private:
  Names paths_;
  FileReader reader_;
  /// Negative until counted. There is no lock: a child that was forked during a count would inherit it.
  mutable std::vector<std::atomic<std::int64_t>> counts_;
};

/// Which rows of a `FileSet` a pass reads, and in what order.
struct FileOrder {
  std::int64_t shard = 0;
  std::int64_t shards = 1;
  /// Shards are equally long runs of rows, which wrap round. Otherwise whole files are dealt out in turn.
  bool equal_rows = true;
  bool shuffle_files = false;
  bool shuffle_within = false;
  /// The files are dealt out to this many lanes, which take turns to give a row.
  std::int64_t lanes = 1;
  /// All shards need the same.
  std::uint64_t seed = 0;
};

DatasetPtr stream_files(std::shared_ptr<const FileSet> files, FileOrder order);

}  // namespace ascus::data
