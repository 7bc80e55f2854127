#include "data/records/header.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "io/bytes.h"
#include "io/identify.h"

namespace ascus::data::records {
namespace {

using Json = nlohmann::json;
using std::int64_t;

constexpr int64_t kLargestHeader = int64_t{128} << 20;
constexpr int64_t kLargestPage = int64_t{256} << 20;
constexpr int64_t kLargestInteger = std::numeric_limits<int64_t>::max();
constexpr int64_t kMostAxes = 32;

constexpr std::array<std::pair<std::string_view, DType>, 6> kTypes{{{"int32", DType::Int32},
                                                                    {"int64", DType::Int64},
                                                                    {"float32", DType::Float32},
                                                                    {"float64", DType::Float64},
                                                                    {"string", DType::String},
                                                                    {"bytes", DType::Bytes}}};

int64_t bounded(const Json& value, std::string_view what, int64_t low, int64_t high) {
  if (!value.is_number_integer() || value.get<int64_t>() < low || value.get<int64_t>() > high) {
    throw RuntimeError("{} is not an integer from {} to {}", what, low, high);
  }
  return value.get<int64_t>();
}

int64_t integer_at(const Json& object, const char* key, int64_t low, int64_t high) {
  return bounded(object.at(key), key, low, high);
}

const std::string& string_of(const Json& value) { return value.get_ref<const std::string&>(); }

Field parse_field(const std::string& name, const Json& description) {
  Field field{name, field_type(string_of(description.at("type")))};
  if (holds_strings(field.dtype) || !description.contains("shape")) return field;
  auto& shape = field.shape.emplace();
  for (const Json& size : description.at("shape"))
    shape.push_back(bounded(size, "a size", -1, kLargestInteger));
  if (std::ranges::count(shape, -1) > 1 || std::ranges::count(shape, 0) > 0 ||
      std::ssize(shape) > kMostAxes) {
    throw RuntimeError("the column '{}' has an impossible shape", name);
  }
  return field;
}

void parse_schema(const Json& schema, Header& header) {
  const Json& fields = schema.at("schema");
  if (!fields.is_object() || fields.empty()) throw RuntimeError("it has no columns");
  if (schema.contains("desc") && schema.at("desc").is_string())
    header.description = string_of(schema.at("desc"));
  std::map<std::string, Field> blobs;
  for (const auto& [name, description] : fields.get_ref<const Json::object_t&>()) {
    Field field = parse_field(name, description);
    if (field.is_blob()) {
      blobs.emplace(name, std::move(field));
    } else {
      header.raw_fields.push_back(std::move(field));
    }
  }
  for (const Json& name : schema.at("blob_fields")) {
    auto entry = blobs.extract(string_of(name));
    if (entry.empty()) throw RuntimeError("the blob field '{}' is no array or bytes", string_of(name));
    header.blob_fields.push_back(std::move(entry.mapped()));
  }
  if (!blobs.empty()) throw RuntimeError("'{}' is missing from the blob fields", blobs.begin()->first);
}

Page parse_page(const Json& object, const Header& header) {
  Page page;
  page.is_blob = string_of(object.at("page_type")) == "BLOB_DATA";
  page.type_id = integer_at(object, "page_type_id", 0, kLargestPage);
  page.size = integer_at(object, "page_size", 0, header.page_size);
  if (page.is_blob) {
    page.start_row = integer_at(object, "start_row_id", 0, kLargestInteger / 2);
    page.end_row =
        integer_at(object, "end_row_id", page.start_row, page.start_row + page.size / kLengthBytes);
    return page;
  }
  for (const Json& group : object.at("row_group_ids")) {
    page.groups.emplace_back(integer_at(group, "id", 0, kLargestPage),
                             integer_at(group, "offset", 0, header.page_size));
  }
  return page;
}

Header parse_header(const Json& object) {
  Header header;
  header.header_size = integer_at(object, "header_size", kLengthBytes, kLargestHeader);
  header.page_size = integer_at(object, "page_size", kLengthBytes, kLargestPage);
  const std::string& version = string_of(object.at("version"));
  if (version != "2.0" && version != "3.0") throw RuntimeError("its version {} is not 2.0 or 3.0", version);
  header.compressed = version == "3.0";
  if (object.contains("compression_size")) {
    header.compression_size =
        integer_at(object, "compression_size", -kLargestInteger / 2, kLargestInteger / 2);
  }
  parse_schema(object.at("schema").at(0), header);
  for (const Json& entry : object.at("index_fields")) {
    const std::string& name = string_of(entry.at("index_field"));
    if (std::ranges::find(header.raw_fields, name, &Field::name) == header.raw_fields.end()) {
      throw RuntimeError("the index field '{}' is no scalar column", name);
    }
    header.index_fields.push_back(name);
  }
  for (const Json& entry : object.at("shard_addresses")) {
    // Shards lie in one folder, and a header must not lead the reader out of it.
    const std::string& address = string_of(entry);
    header.shard_names.push_back(address.substr(address.rfind('/') + 1));
    if (address.find('\0') != std::string::npos) throw RuntimeError("a shard's name has a zero byte");
  }
  header.shard_id = integer_at(object, "shard_id", 0, std::ssize(header.shard_names) - 1);
  for (const Json& page : object.at("page")) header.pages.push_back(parse_page(page, header));
  return header;
}

Json page_object(const Page& page, int64_t page_id, int64_t shard_id) {
  Json object;
  object["page_id"] = page_id;
  object["shard_id"] = shard_id;
  object["page_type"] = std::string(page.is_blob ? "BLOB_DATA" : "RAW_DATA");
  object["page_type_id"] = page.type_id;
  object["start_row_id"] = page.start_row;
  object["end_row_id"] = page.end_row;
  object["page_size"] = page.size;
  const decltype(page.groups) placeholder(1);
  for (const auto& [id, offset] : page.is_blob ? placeholder : page.groups) {
    Json& group = object["row_group_ids"].emplace_back();
    group["id"] = id;
    group["offset"] = offset;
  }
  return object;
}

Json schema_object(const Header& header) {
  Json object;
  object["desc"] = header.description;
  object["blob_fields"] = Json::array();
  for (const auto* fields : {&header.raw_fields, &header.blob_fields}) {
    for (const Field& field : *fields) {
      Json& entry = object["schema"][field.name];
      entry["type"] = std::string(type_name(field.dtype));
      if (field.shape) entry["shape"] = *field.shape;
      if (field.is_blob()) object["blob_fields"].push_back(field.name);
    }
  }
  return object;
}

void check_fits(const Header& header, int64_t size) {
  if (size > header.header_size) {
    throw RuntimeError("the header needs {} bytes, but its size is {}: raise it with set_header_size", size,
                       header.header_size);
  }
}

/// Takes the events of one flat map. Refusing anything nested also keeps the parser from recursing.
class ScalarCollector {
 public:
  explicit ScalarCollector(const std::vector<Field>& fields) : fields_(fields), values_(fields.size()) {}

  std::vector<Scalar> take() {
    std::vector<Scalar> result;
    result.reserve(values_.size());
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (!values_[i]) {
        throw RuntimeError("its column '{}' has no {} value", fields_[i].name, type_name(fields_[i].dtype));
      }
      result.push_back(std::move(*values_[i]));
    }
    return result;
  }

  bool start_object(std::size_t) { return !std::exchange(started_, true); }
  bool key(const std::string& name) {
    const auto found = std::ranges::lower_bound(fields_, name, {}, &Field::name);
    field_ = found != fields_.end() && found->name == name ? &*found : nullptr;
    return true;
  }
  bool number_integer(int64_t value) {
    return keep(is_integer, value) && keep(is_floating, static_cast<double>(value));
  }
  bool number_unsigned(std::uint64_t value) {
    if (std::cmp_less_equal(value, kLargestInteger)) return number_integer(static_cast<int64_t>(value));
    return keep(is_floating, static_cast<double>(value));
  }
  bool number_float(double value, const std::string&) { return keep(is_floating, value); }
  bool string(std::string& value) { return keep(holds_strings, std::move(value)); }
  bool boolean(bool value) { return number_integer(value ? 1 : 0); }

  static bool null() { return true; }
  static bool end_object() { return true; }
  static bool binary(const Json::binary_t&) { return false; }
  static bool start_array(std::size_t) { return false; }
  static bool end_array() { return false; }
  static bool parse_error(std::size_t, const std::string&, const Json::exception&) { return false; }

 private:
  bool keep(bool (*suits)(DType), Scalar value) {
    if (field_ != nullptr && suits(field_->dtype)) values_[field_ - fields_.data()] = std::move(value);
    return true;
  }

  const std::vector<Field>& fields_;
  std::vector<std::optional<Scalar>> values_;
  const Field* field_ = nullptr;
  bool started_ = false;
};

}  // namespace

std::string_view type_name(DType dtype) {
  return std::ranges::find_if(kTypes, [&](const auto& type) { return type.second == dtype; })->first;
}

DType field_type(std::string_view name) {
  for (const auto& [known, dtype] : kTypes) {
    if (known == name) return dtype;
  }
  throw RuntimeError("a column has the unknown type '{}'", name);
}

int64_t Header::rows() const {
  int64_t count = 0;
  for (const Page& page : pages) count += page.end_row - page.start_row;
  return count;
}

Header read_header(const StoredFile& file) {
  const std::string head = file.read({0, std::min<int64_t>(file.size(), io::kHeadBytes)});
  const std::uint64_t length = io::little_endian(std::string_view(head).substr(0, kLengthBytes));
  if (std::ssize(head) <= kLengthBytes || std::cmp_greater(length, kLargestHeader) ||
      head[kLengthBytes] != '{') {
    std::optional<std::string_view> kind = io::identify(head);
    if (head.starts_with("SQLite")) kind = "an index; name the file without .db";
    if (kind) throw RuntimeError("Invalid file: '{}' is not a MindRecord file: it is {}", file.path(), *kind);
    throw RuntimeError("Invalid file: '{}' is not a MindRecord file: it starts with no header", file.path());
  }
  const std::string json = file.read({kLengthBytes, static_cast<int64_t>(length)});
  Header header;
  try {
    header = parse_header(Json::parse(json.data(), json.data() + json.size()));
  } catch (const std::exception& error) {
    throw RuntimeError("Invalid file: the header of '{}' is damaged: {}", file.path(), error.what());
  }
  for (int64_t page = 0; page < std::ssize(header.pages); ++page) {
    const int64_t end = header.page_start(page) + header.pages[page].size;
    if (header.pages[page].size > 0 && end > file.size()) {
      throw RuntimeError("'{}' is truncated: it has {} bytes, but needs {}", file.path(), file.size(), end);
    }
  }
  return header;
}

std::string encode_header(const Header& header) {
  Json object;
  object["header_size"] = header.header_size;
  object["page_size"] = header.page_size;
  object["version"] = std::string(header.compressed ? "3.0" : "2.0");
  object["compression_size"] = std::max<int64_t>(header.compression_size, 0);
  object["schema"].push_back(schema_object(header));
  object["shard_id"] = header.shard_id;
  for (const char* list : {"statistics", "index_fields", "page"}) object[list] = Json();
  for (const std::string& name : header.shard_names) object["shard_addresses"].push_back(name);
  for (const std::string& name : header.index_fields) {
    Json& entry = object["index_fields"].emplace_back();
    entry["index_field"] = name;
    entry["schema_id"] = int64_t{0};
  }
  for (int64_t page = 0; page < std::ssize(header.pages); ++page) {
    object["page"].push_back(page_object(header.pages[page], page, header.shard_id));
  }
  const std::string json = object.dump();
  check_fits(header, kLengthBytes + std::ssize(json));
  std::string bytes;
  io::append_little_endian(bytes, json.size(), kLengthBytes);
  return bytes + json;
}

void check_room(const Header& header) {
  // More digits in the sizes and the row count of the last pages, the shard's number and the compression
  // size.
  constexpr int64_t kGrowth = 64;
  check_fits(header, std::ssize(encode_header(header)) + kGrowth);
}

std::string encode_scalars(const std::vector<Field>& fields, const std::vector<Scalar>& values) {
  Json map;
  if (fields.empty()) map["id"] = int64_t{0};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    std::visit([&](const auto& value) { map[fields[i].name] = value; }, values[i]);
  }
  std::string payload;
  Json::to_msgpack(map, payload);
  return payload;
}

std::vector<Scalar> decode_scalars(const std::vector<Field>& fields, std::string_view payload) {
  ScalarCollector collector(fields);
  const char* begin = payload.data();
  if (!Json::sax_parse(begin, begin + payload.size(), &collector, Json::input_format_t::msgpack)) {
    throw RuntimeError("its scalars are not a MessagePack map");
  }
  return collector.take();
}

}  // namespace ascus::data::records
