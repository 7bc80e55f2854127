#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "common/numpy.h"
#include "core/error.h"
#include "data/extension.h"
#include "data/sources/columns.h"
#include "data/sources/file_set.h"
#include "data/sources/idx.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using data::Column;
using data::Names;
using std::int64_t;

using Sizes = std::vector<int64_t>;

data::StringsPtr end_to_end(const ManyBytes& strings) {
  auto result = std::make_shared<data::Strings>();
  for (const nb::handle string : strings) result->add(as_string(nb::cast<nb::bytes>(string)));
  return result;
}

void bind_columns(nb::module_& module) {
  nb::class_<Column>(module, "Column").def_ro("rows", &Column::rows).def("transformed", data::transformed);
  module.def("dense_column", [](nb::handle all) { return data::dense_column(share_from_numpy(all.ptr())); });
  module.def("ragged_column", [](nb::handle elements, nb::handle shapes) {
    return data::ragged_column(share_from_numpy(elements.ptr()), share_from_numpy(shapes.ptr()));
  });
  module.def("text_column", [](const ManyBytes& strings) { return data::text_column(end_to_end(strings)); });
  module.def("path_column", [](const ManyBytes& paths) { return data::path_column(end_to_end(paths)); });
  module.def("index_column", data::index_column);
  module.def("random_column",
             [](int64_t rows, const std::string& dtype, const Sizes& shape, std::uint64_t seed) {
               const std::optional<DType> type = dtype_named(dtype);
               if (!type) throw TypeError("there is no dtype named {}", dtype);
               return data::random_column(rows, *type, Shape(shape.begin(), shape.end()), seed);
             });
  module.def("file_column", [](const nb::bytes& folder, const ManyBytes& names, bool as_text) {
    return data::file_column(as_string(folder), end_to_end(names), as_text);
  });
  module.def("record_column", [](const ManyBytes& paths, const Sizes& counts, int64_t offset, int64_t size,
                                 const Sizes& shape, const Sizes& strides, int64_t start) {
    return data::record_column({as_strings(paths), counts, offset, size}, Ints(shape.begin(), shape.end()),
                               Ints(strides.begin(), strides.end()), start);
  });
  module.def("joined", data::joined);
}

void bind_samplers(nb::module_& module) {
  module.def("subset_sampler", data::subset_sampler);
  module.def("weighted_sampler", data::weighted_sampler, nb::arg("weights"), nb::arg("limit").none(),
             nb::arg("replacement"), nb::arg("seed"));
  module.def("class_sampler", data::class_sampler);
  module.def("block_sampler", data::block_sampler);
  module.def("chained", data::chained);
}

void bind_files(nb::module_& module) {
  nb::class_<data::FileReader>(module, "FileReader").def_ro("columns", &data::FileReader::columns);
  module.def("table_reader", [](const ManyBytes& paths, const std::vector<data::Table>& tables) {
    return data::table_reader(as_strings(paths), tables);
  });
  // A plan may be dropped on any thread, so the files belong to C++ rather than to a Python object.
  struct Files {
    std::shared_ptr<const data::FileSet> set;
  };
  nb::class_<Files>(module, "FileSet")
      .def("__init__",
           [](Files* self, const ManyBytes& paths, const data::FileReader& reader) {
             new (self) Files{std::make_shared<data::FileSet>(as_strings(paths), reader)};
           })
      .def("rows",
           [](const Files& files) {
             const WithoutGil released;
             return files.set->rows();
           })
      .def("stream", [](const Files& files, int64_t shard, int64_t shards, bool equal_rows,
                        bool shuffle_files, bool shuffle_within, int64_t lanes, std::uint64_t seed) {
        return Plan{data::stream_files(
            files.set, {shard, shards, equal_rows, shuffle_files, shuffle_within, lanes, seed})};
      });
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_sources, module) {
  using namespace ascus;
  using namespace ascus::python;
  import_engine();
  bind_columns(module);
  bind_samplers(module);
  bind_files(module);
  module.def("read_idx", [](const nb::bytes& name, int rank, bool wide) {
    const std::string path = as_string(name);
    Tensor elements;
    {
      const WithoutGil released;
      const data::IdxArray array = data::read_idx(path, rank, wide);
      elements = Tensor::copy_of(array.elements.data(), {DType::UInt8, array.shape});
    }
    return nb::steal(to_numpy(elements));
  });
}
