#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "common/errors.h"
#include "common/numpy.h"
#include "core/error.h"
#include "data/extension.h"
#include "data/records/example.h"
#include "data/records/writer.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using namespace data::records;
using data::Names;
using data::Row;
using std::int64_t;

using Sizes = std::vector<int64_t>;
using Paths = ManyBytes;
using Values = nb::typed<nb::list, nb::any>;

/// A plan may be dropped on any thread, so a shard belongs to C++ rather than to a Python object.
struct OpenShard {
  std::shared_ptr<const Shard> shard;

  const Header& header() const { return shard->header(); }
};

std::vector<std::shared_ptr<const Shard>> shards_of(const nb::typed<nb::iterable, OpenShard>& all) {
  std::vector<std::shared_ptr<const Shard>> shards;
  for (const nb::handle one : all) shards.push_back(nb::cast<const OpenShard&>(one).shard);
  return shards;
}

/// Files may hold text that is not UTF-8.
nb::str as_text(const std::string& string) {
  return nb::steal<nb::str>(
      checked(PyUnicode_DecodeUTF8(string.data(), std::ssize(string), "surrogateescape")).release());
}

/// A lone number or string as Python's own, and anything else as an array.
nb::object as_value(const Tensor& column) {
  if (!column) return nb::none();
  if (holds_strings(column.dtype()) && column.size() == 1) {
    const std::string& string = *column.data<std::string>();
    if (column.dtype() == DType::String) return as_text(string);
    return nb::bytes(string.data(), string.size());
  }
  if (column.rank() == 0 && column.dtype() == DType::Int64) return nb::int_(*column.data<int64_t>());
  if (column.rank() == 0 && column.dtype() == DType::Float64) return nb::float_(*column.data<double>());
  return nb::steal(to_numpy(column));
}

Values as_values(const Row& row) {
  Values values;
  for (const Tensor& column : row) values.append(as_value(column));
  return values;
}

/// The memory of bytes or of a row-major array, which the caller keeps alive.
std::string_view memory_of(nb::handle object) {
  Py_buffer buffer{};
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_SIMPLE) < 0) throw PythonError();
  const std::string_view memory(static_cast<const char*>(buffer.buf), buffer.len);
  PyBuffer_Release(&buffer);
  return memory;
}

/// From a tuple of the raw fields' values, with text as bytes, and then the blob fields'.
Record as_record(const Header& header, const nb::tuple& values) {
  ensure(values.size() == header.raw_fields.size() + header.blob_fields.size(), "a row has each field");
  Record record;
  for (const nb::handle value : values) {
    if (record.scalars.size() == header.raw_fields.size()) {
      record.blobs.push_back(memory_of(value));
    } else if (const DType dtype = header.raw_fields[record.scalars.size()].dtype; is_integer(dtype)) {
      record.scalars.emplace_back(nb::cast<int64_t>(value));
    } else if (is_floating(dtype)) {
      record.scalars.emplace_back(nb::cast<double>(value));
    } else {
      record.scalars.emplace_back(std::string(memory_of(value)));
    }
  }
  return record;
}

void bind_header(nb::module_& module) {
  nb::class_<Field>(module, "Field")
      .def(
          "__init__",
          [](Field* self, std::string name, const std::string& type, std::optional<Sizes> shape) {
            new (self) Field{std::move(name), field_type(type), std::move(shape)};
          },
          nb::arg("name"), nb::arg("type"), nb::arg("shape").none())
      .def_ro("name", &Field::name)
      .def_ro("shape", &Field::shape)
      .def_prop_ro("type", [](const Field& field) { return std::string(type_name(field.dtype)); });
  nb::class_<Header>(module, "Header")
      .def(nb::init<>())
      .def_rw("header_size", &Header::header_size)
      .def_rw("page_size", &Header::page_size)
      .def_rw("description", &Header::description)
      .def_rw("raw_fields", &Header::raw_fields, nb::rv_policy::copy)
      .def_rw("blob_fields", &Header::blob_fields, nb::rv_policy::copy)
      .def_rw("index_fields", &Header::index_fields)
      .def_rw("shard_names", &Header::shard_names)
      .def_ro("shard_id", &Header::shard_id)
      .def("rows", &Header::rows);
}

void bind_reading(nb::module_& module) {
  nb::class_<OpenShard>(module, "Shard")
      .def("__init__",
           [](OpenShard* self, const nb::bytes& name, const nb::bytes& key_bytes, bool keep_open) {
             const std::string path = as_string(name);
             const std::string key = as_string(key_bytes);
             const WithoutGil released;
             new (self) OpenShard{std::make_shared<Shard>(path, key, keep_open)};
           })
      .def("header", [](const OpenShard& shard) { return Header(shard.header()); });
  nb::class_<Reader>(module, "Reader")
      .def("__init__",
           [](Reader* self, const nb::typed<nb::iterable, OpenShard>& shards, const Names& columns,
              bool widen) { new (self) Reader(shards_of(shards), columns, widen); })
      .def("rows", &Reader::rows)
      .def("read",
           [](const Reader& reader, int64_t index) {
             Row row;
             {
               const WithoutGil released;
               row = reader.read(index);
             }
             return as_values(row);
           })
      .def("table", [](const Reader& reader, const Values& arrays, int64_t padded) {
        Row padding;
        for (const nb::handle array : arrays) padding.push_back(column_from_numpy(array.ptr()));
        return reader.table(std::move(padding), padded);
      });
}

void bind_writing(nb::module_& module) {
  nb::class_<Writer>(module, "Writer")
      .def("__init__", [](Writer* self, const Header& header,
                          const Paths& paths) { new (self) Writer(header, as_strings(paths)); })
      .def_static("appending",
                  [](const nb::typed<nb::iterable, OpenShard>& originals, const Paths& names) {
                    const auto shards = shards_of(originals);
                    const Names paths = as_strings(names);
                    const WithoutGil released;
                    return Writer(shards, paths);
                  })
      .def("write",
           [](Writer& writer, const Values& rows, bool in_parallel) {
             std::vector<Record> records;
             for (const nb::handle row : rows)
               records.push_back(as_record(writer.header(), nb::cast<nb::tuple>(row)));
             const WithoutGil released;
             writer.write(records, in_parallel);
           })
      .def("finish", [](Writer& writer, const Paths& names) {
        const Names paths = as_strings(names);
        const WithoutGil released;
        writer.finish(paths);
      });
  module.def("encrypt_file", [](const nb::bytes& source, const nb::bytes& target, const nb::bytes& key) {
    const Names arguments{as_string(source), as_string(target), as_string(key)};
    const WithoutGil released;
    encrypt_file(arguments[0], arguments[1], arguments[2]);
  });
}

void bind_examples(nb::module_& module) {
  nb::class_<ExampleColumn>(module, "ExampleColumn")
      .def(
          "__init__",
          [](ExampleColumn* self, std::string name, const std::string& type, int64_t rank,
             std::optional<Sizes> shape, bool is_optional) {
            const DType dtype = type == "Bytes" ? DType::Bytes : dtype_named(type).value();
            new (self) ExampleColumn{std::move(name), dtype, rank, std::move(shape), is_optional};
          },
          nb::arg("name"), nb::arg("type"), nb::arg("rank"), nb::arg("shape").none(), nb::arg("is_optional"))
      .def_ro("name", &ExampleColumn::name);
  module.def("example_columns", [](const nb::bytes& path, bool compressed) {
    return example_columns(as_string(path), compressed);
  });
  module.def("example_reader", example_reader);

  struct Rows {
    data::Stream next;
  };
  nb::class_<Rows>(module, "Rows")
      .def("__init__", [](Rows* self, const data::FileReader& reader,
                          const nb::bytes& path) { new (self) Rows{reader.open(as_string(path))}; })
      .def("next", [](const Rows& rows) -> std::optional<Values> {
        const std::optional<Row> row = rows.next();
        if (!row) return std::nullopt;
        return as_values(*row);
      });
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_records, module) {
  using namespace ascus::python;
  import_engine();
  nb::module_::import_("ascus._sources");
  bind_header(module);
  bind_reading(module);
  bind_writing(module);
  bind_examples(module);
}
