#include "data/records/reader.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "data/elements.h"
#include "data/records/blob.h"
#include "io/bytes.h"

namespace ascus::data::records {
namespace {

using std::int64_t;

Tensor scalar_column(const Field& field, Scalar value, bool widen) {
  if (const auto* real = std::get_if<double>(&value)) {
    return Tensor::scalar(*real, widen ? DType::Float64 : field.dtype);
  }
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    if (!widen && field.dtype == DType::Int32 && !std::in_range<std::int32_t>(*integer)) {
      throw RuntimeError("its column '{}' is {}, which is out of the range of int32", field.name, *integer);
    }
    return Tensor::scalar(*integer, widen ? DType::Int64 : field.dtype);
  }
  Tensor string = Tensor::empty({DType::String, {}});
  *string.data<std::string>() = std::move(std::get<std::string>(value));
  return string;
}

}  // namespace

Shard::Shard(const std::string& path, const std::string& key, bool keep_open)
    : file_(path, key, keep_open),
      header_(read_header(file_)),
      places_(read_index(StoredFile(path + ".db", key), header_, path.substr(path.rfind('/') + 1))) {}

std::string read_span(const StoredFile& file, const Header& header, Span span) {
  std::string bytes = file.read({header.page_start(span.page) + span.start, span.end - span.start});
  if (io::little_endian(std::string_view(bytes).substr(0, kLengthBytes)) != payload_of(bytes).size()) {
    throw RuntimeError("its length is not the one in the index");
  }
  return bytes;
}

Reader::Reader(std::vector<std::shared_ptr<const Shard>> shards, Names columns, bool widen)
    : shards_(std::move(shards)), names_(std::move(columns)), widen_(widen) {
  ensure(!shards_.empty(), "a reader needs a shard");
  const Header& header = shards_.front()->header();
  int64_t rows = 0;
  for (const auto& shard : shards_) {
    if (shard->header().raw_fields != header.raw_fields ||
        shard->header().blob_fields != header.blob_fields) {
      throw RuntimeError("Invalid file: the schema of '{}' is different from that of '{}'",
                         shard->file().path(), shards_.front()->file().path());
    }
    rows += std::ssize(shard->places());
    ends_.push_back(rows);
  }
  for (const std::string& name : names_) {
    const bool is_blob = std::ranges::count(header.blob_fields, name, &Field::name) > 0;
    const std::vector<Field>& fields = is_blob ? header.blob_fields : header.raw_fields;
    const auto field = std::ranges::find(fields, name, &Field::name);
    ensure(field != fields.end(), "a reader's columns are in the schema");
    columns_.push_back({is_blob, static_cast<std::size_t>(field - fields.begin())});
  }
}

Row Reader::read(int64_t row) const {
  if (row < 0 || row >= rows()) throw IndexError("there is no row {} among {}", row, rows());
  const auto end = std::ranges::upper_bound(ends_, row);
  const Shard& shard = *shards_[end - ends_.begin()];
  const int64_t position = row - *end + std::ssize(shard.places());
  try {
    return read_from(shard, shard.places()[position]);
  } catch (const Error& error) {
    throw RuntimeError("cannot read row {} of '{}': {}", position, shard.file().path(), error.what());
  }
}

Row Reader::read_from(const Shard& shard, const Place& place) const {
  const Header& header = shard.header();
  std::vector<Scalar> scalars;
  std::string blob;
  std::vector<std::string_view> parts;
  Row row;
  for (const auto [is_blob, position] : columns_) {
    if (is_blob) {
      if (parts.empty()) {
        blob = read_span(shard.file(), header, place.blob);
        parts = split_blob(payload_of(blob), header.blob_fields.size());
      }
      row.push_back(decode_blob_field(header.blob_fields[position], parts[position], header.compressed));
    } else {
      if (scalars.empty()) {
        scalars = decode_scalars(header.raw_fields, payload_of(read_span(shard.file(), header, place.raw)));
      }
      row.push_back(scalar_column(header.raw_fields[position], std::move(scalars[position]), widen_));
    }
  }
  return row;
}

Table Reader::table(Row padding, int64_t padded) const {
  const auto read = [reader = *this, padding = std::move(padding)](const Row& position) {
    const int64_t index = *position[0].data<int64_t>();
    if (index < reader.rows()) return reader.read(index);
    Row row;
    for (const Tensor& column : padding) row.push_back(duplicate(column));
    return row;
  };
  return {names_, rows() + padded, {read}};
}

}  // namespace ascus::data::records
