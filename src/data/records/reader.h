#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/records/index.h"
#include "data/source.h"

namespace ascus::data::records {

/// One MindRecord file. It holds 24 bytes for each row, and reads the rows when asked, on any thread.
class Shard {
 public:
  /// The index is at `path` + ".db". See `StoredFile` for the other arguments.
  Shard(const std::string& path, const std::string& key, bool keep_open);

  const StoredFile& file() const { return file_; }
  const Header& header() const { return header_; }
  const std::vector<Place>& places() const { return places_; }

 private:
  StoredFile file_;
  Header header_;
  std::vector<Place> places_;
};

/// The length and the payload at `span`, after checking that they agree.
std::string read_span(const StoredFile& file, const Header& header, Span span);

inline std::string_view payload_of(const std::string& span) {
  return std::string_view(span).substr(kLengthBytes);
}

/// Some columns of the rows of several shards, one after another.
class Reader {
 public:
  /// With `widen`, numeric scalars come as they are stored, in 64 bits, whatever their field's type is.
  Reader(std::vector<std::shared_ptr<const Shard>> shards, Names columns, bool widen);

  std::int64_t rows() const { return ends_.back(); }
  Row read(std::int64_t row) const;

  /// These rows, and then `padded` copies of `padding`.
  Table table(Row padding, std::int64_t padded) const;

 private:
  struct Column {
    bool is_blob = false;
    std::size_t position = 0;
  };

  Row read_from(const Shard& shard, const Place& place) const;

  std::vector<std::shared_ptr<const Shard>> shards_;
  std::vector<std::int64_t> ends_;
  Names names_;
  std::vector<Column> columns_;
  bool widen_;
};

}  // namespace ascus::data::records
