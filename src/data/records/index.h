#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "data/records/header.h"

// The SQLite database beside each shard, which says where its rows are.

namespace ascus::data::records {

/// A length and its payload, inside one page.
struct Span {
  std::uint32_t page = 0;
  std::uint32_t start = 0;
  std::uint32_t end = 0;
};

struct Place {
  Span raw;
  Span blob;
};

/// The place of each of the header's rows, all inside its pages. The index may know of further rows: it is
/// replaced before its shard, so that an interrupted append leaves the old rows readable.
std::vector<Place> read_index(const StoredFile& index, const Header& header, const std::string& shard_name);

/// Fills the empty file `path`. `scalars_at` gives the values of the raw fields at a place.
void write_index(const std::string& path, const Header& header, const std::vector<Place>& places,
                 const std::function<std::vector<Scalar>(const Place&)>& scalars_at);

}  // namespace ascus::data::records
