#include "data/records/example.h"

#include <algorithm>
#include <array>
#include <map>
#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>

#include "core/error.h"
#include "data/records/blob.h"
#include "data/records/tfrecord.h"
#include "data/transform.h"

//   Example  { Features features = 1 }          Features { map<string, Feature> feature = 1 }
//   Feature  { BytesList = 1, or FloatList = 2, or Int64List = 3 }, each { repeated value = 1 }

namespace ascus::data::records {
namespace {

using protozero::pbf_reader;
using std::int64_t;
using Wire = protozero::pbf_wire_type;

/// Padding may make a column this much larger than its record, and no more.
constexpr int64_t kMostPadding = int64_t{256} << 20;

struct Feature {
  /// Bytes, Float32 or Int64; nothing if no list is set.
  std::optional<DType> kind;
  std::string_view list;
};

using Features = std::map<std::string_view, Feature>;

pbf_reader reader_of(std::string_view message) { return {message.data(), message.size()}; }

std::string_view take_bytes(pbf_reader& reader) {
  if (reader.wire_type() != Wire::length_delimited) throw protozero::unknown_pbf_wire_type_exception();
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

Feature parse_feature(std::string_view message) {
  constexpr std::array kKinds{DType::Bytes, DType::Float32, DType::Int64};
  Feature feature;
  for (pbf_reader reader = reader_of(message); reader.next();) {
    if (reader.tag() > kKinds.size()) {
      reader.skip();
    } else {
      feature.kind = kKinds[reader.tag() - 1];
      feature.list = take_bytes(reader);
    }
  }
  return feature;
}

Features parse_example(std::string_view message) {
  Features features;
  for (pbf_reader example = reader_of(message); example.next(1);) {
    for (pbf_reader map = reader_of(take_bytes(example)); map.next(1);) {
      std::string_view name;
      Feature feature;
      for (pbf_reader entry = reader_of(take_bytes(map)); entry.next();) {
        if (entry.tag() == 1) {
          name = take_bytes(entry);
        } else if (entry.tag() == 2) {
          feature = parse_feature(take_bytes(entry));
        } else {
          entry.skip();
        }
      }
      features[name] = feature;
    }
  }
  return features;
}

Shape shape_of(const ExampleColumn& column, int64_t count, bool may_be_scalar) {
  if (!column.shape || column.shape->empty()) {
    const bool is_scalar = count == 1 && column.rank == 0 && (may_be_scalar || column.shape);
    return is_scalar ? Shape{} : Shape{count};
  }
  if (std::optional<Shape> shape = fitted_shape(*column.shape, count)) return *shape;
  throw RuntimeError("the {} values of its feature '{}' do not make the schema's shape {}", count,
                     column.name, Ints(column.shape->begin(), column.shape->end()));
}

Tensor number_column(const ExampleColumn& column, const Feature& feature) {
  std::vector<float> floats;
  std::vector<int64_t> integers;
  const bool is_float = feature.kind == DType::Float32;
  for (pbf_reader list = reader_of(feature.list); list.next(1);) {
    const Wire wire = list.wire_type();
    if (is_float && wire == Wire::fixed32) {
      floats.push_back(list.get_float());
    } else if (!is_float && wire == Wire::varint) {
      integers.push_back(list.get_int64());
    } else if (wire != Wire::length_delimited) {
      throw protozero::unknown_pbf_wire_type_exception();
    } else if (is_float) {
      const auto packed = list.get_packed_float();
      floats.insert(floats.end(), packed.begin(), packed.end());
    } else {
      for (const int64_t value : list.get_packed_int64()) integers.push_back(value);
    }
  }
  const Shape shape = shape_of(column, std::ssize(floats) + std::ssize(integers), true);
  const Tensor stored = Tensor::empty({is_float ? DType::Float32 : DType::Int64, shape});
  std::ranges::copy(floats, stored.data<float>());
  std::ranges::copy(integers, stored.data<int64_t>());
  return stored.dtype() == column.dtype ? stored : cast(stored, column.dtype);
}

Tensor bytes_column(const ExampleColumn& column, const Feature& feature) {
  std::vector<std::string_view> values;
  int64_t longest = 0;
  for (pbf_reader list = reader_of(feature.list); list.next(1);) {
    longest = std::max(longest, std::ssize(values.emplace_back(take_bytes(list))));
  }
  const int64_t padded = longest * std::ssize(values);
  // NumPy pads strings too.
  if (padded > std::ssize(feature.list) + kMostPadding) {
    throw RuntimeError("its feature '{}' would take {} bytes once padded", column.name, padded);
  }
  if (holds_strings(column.dtype)) {
    Tensor strings = Tensor::empty({column.dtype, shape_of(column, std::ssize(values), true)});
    std::ranges::copy(values, strings.data<std::string>());
    return strings;
  }
  Tensor bytes = Tensor::empty({DType::UInt8, shape_of(column, padded, false)});
  char* output = bytes.data<char>();
  for (const std::string_view value : values) {
    output = std::fill_n(std::ranges::copy(value, output).out, longest - std::ssize(value), ' ');
  }
  return bytes;
}

Tensor column_of(const ExampleColumn& column, const Features& features) {
  const auto found = features.find(column.name);
  if (found == features.end()) {
    if (column.is_optional) return {};
    throw RuntimeError("it has no feature '{}'", column.name);
  }
  const Feature& feature = found->second;
  const bool has_bytes = feature.kind ? feature.kind == DType::Bytes : holds_strings(column.dtype);
  if (has_bytes ? !holds_strings(column.dtype) && column.dtype != DType::UInt8
                : holds_strings(column.dtype)) {
    throw RuntimeError("its feature '{}' holds {}, which cannot be read as {}", column.name,
                       has_bytes ? "bytes" : "numbers", column.dtype);
  }
  if (feature.kind == DType::Float32 && !is_floating(column.dtype)) {
    throw RuntimeError("its feature '{}' holds floats, which cannot be read as {}", column.name,
                       column.dtype);
  }
  return has_bytes ? bytes_column(column, feature) : number_column(column, feature);
}

/// Calls `parse`, whose errors are then about the file's last record.
template <class Parse>
auto in_record(const TfRecordFile& file, const Parse& parse) {
  try {
    return parse();
  } catch (const protozero::exception&) {
    file.fail("it is not an Example message");
  } catch (const Error& error) {
    file.fail(error.what());
  }
}

}  // namespace

std::optional<std::vector<ExampleColumn>> example_columns(const std::string& path, bool compressed) {
  TfRecordFile file(path, compressed);
  const std::optional<std::string_view> record = file.next();
  if (!record) return std::nullopt;
  std::vector<ExampleColumn> columns;
  for (const auto& [name, feature] : in_record(file, [&] { return parse_example(*record); })) {
    const DType kind = feature.kind.value_or(DType::Bytes);
    columns.push_back({std::string(name), kind == DType::Bytes ? DType::UInt8 : kind});
  }
  return columns;
}

FileReader example_reader(std::vector<ExampleColumn> columns, bool compressed) {
  FileReader reader;
  for (const ExampleColumn& column : columns) reader.columns.push_back(column.name);
  reader.open = [columns = std::move(columns), compressed](const std::string& path) -> Stream {
    return [columns, file = std::make_shared<TfRecordFile>(path, compressed)]() -> std::optional<Row> {
      const std::optional<std::string_view> record = file->next();
      if (!record) return std::nullopt;
      return in_record(*file, [&] {
        const Features features = parse_example(*record);
        Row row;
        for (const ExampleColumn& column : columns) row.push_back(column_of(column, features));
        return row;
      });
    };
  };
  reader.count = [compressed](const std::string& path) {
    int64_t count = 0;
    for (TfRecordFile file(path, compressed); file.skip();) ++count;
    return count;
  };
  return reader;
}

}  // namespace ascus::data::records
