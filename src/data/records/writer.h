#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/records/reader.h"

namespace ascus::data::records {

/// A row to write: a value for each raw field, and the memory of each blob field.
struct Record {
  std::vector<Scalar> scalars;
  std::vector<std::string_view> blobs;
};

/// Fills one empty file for each shard. Giving those files their names is up to the caller.
class Writer {
 public:
  /// New shards with the fields, names and sizes of `header`.
  Writer(const Header& header, const Names& paths);
  /// Shards that start as copies of `originals`.
  Writer(const std::vector<std::shared_ptr<const Shard>>& originals, const Names& paths);

  const Header& header() const { return drafts_.front().header; }

  /// Spreads the records over the shards in near-equal runs. If it throws, none of them was added.
  void write(std::span<const Record> records, bool in_parallel);
  /// Writes the headers, and an index into each of the empty files `index_paths`.
  void finish(const Names& index_paths);

 private:
  struct Draft {
    std::string path;
    Header header;
    std::vector<Place> places;

    void add(std::span<const Record> records);
    Place allot(std::int64_t raw_size, std::int64_t blob_size);
  };

  std::vector<Draft> drafts_;
  /// The shard that gets the next row which cannot be spread evenly.
  std::int64_t turn_ = 0;
};

}  // namespace ascus::data::records
