#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/shape.h"
#include "data/records/stored_file.h"

// A MindRecord shard is a header and then pages of one size. Each row has two parts, each a little-endian
// 64-bit length and a payload: its scalars in a raw page, and its arrays and bytes in a blob page.
//
// The header is JSON, and the raw payloads are MessagePack. Both are here because the library that reads
// them is slow to compile.

namespace ascus::data::records {

/// The bytes of the length before a header or a payload.
inline constexpr std::int64_t kLengthBytes = 8;

struct Field {
  std::string name;
  DType dtype = DType::Int32;
  /// Of an array. At most one size is -1.
  std::optional<std::vector<std::int64_t>> shape;

  bool is_blob() const { return shape || dtype == DType::Bytes; }
  bool operator==(const Field&) const = default;
};

/// `int32`, `string`, ...
std::string_view type_name(DType dtype);
DType field_type(std::string_view name);

/// A blob page holds one group of rows. A raw page holds any number of whole groups.
struct Page {
  bool is_blob = false;
  /// Of a blob page, the number of its group.
  std::int64_t type_id = 0;
  std::int64_t start_row = 0;
  std::int64_t end_row = 0;
  /// The bytes in use.
  std::int64_t size = 0;
  /// Of a raw page, the number and the offset of each group.
  std::vector<std::pair<std::int64_t, std::int64_t>> groups;
};

struct Header {
  std::int64_t header_size = 0;
  std::int64_t page_size = 0;
  /// Whether integer arrays are compressed, as they are since version 3.0.
  bool compressed = true;
  /// The bytes that this saved, in all shards.
  std::int64_t compression_size = 0;
  std::string description;
  /// Sorted by name.
  std::vector<Field> raw_fields;
  /// In the order of their payload.
  std::vector<Field> blob_fields;
  std::vector<std::string> index_fields;
  std::vector<std::string> shard_names;
  std::int64_t shard_id = 0;
  std::vector<Page> pages;

  std::int64_t page_start(std::int64_t page) const { return header_size + page * page_size; }
  std::int64_t rows() const;
};

/// The header of a shard, all of whose pages then lie inside the file.
Header read_header(const StoredFile& file);
/// The first bytes of a shard. Throws if they are more than its `header_size`.
std::string encode_header(const Header& header);
/// Throws unless the header fits, and will go on doing so as its last pages fill up.
void check_room(const Header& header);

using Scalar = std::variant<std::int64_t, double, std::string>;

/// The raw payload of one value for each of `fields`.
std::string encode_scalars(const std::vector<Field>& fields, const std::vector<Scalar>& values);
/// The reverse. An integer, floating or string field gets that kind of `Scalar`.
std::vector<Scalar> decode_scalars(const std::vector<Field>& fields, std::string_view payload);

}  // namespace ascus::data::records
