#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "common/numpy.h"
#include "data/elements.h"
#include "data/extension.h"
#include "data/transforms/columns.h"
#include "data/transforms/combinators.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using data::Chooser;
using data::on_columns;
using data::on_one_column;
using data::only_column;
using data::Row;
using std::int64_t;
using Bound = std::optional<int64_t>;

/// No tensor for None.
Tensor constant_of(nb::handle array) { return array.is_none() ? Tensor() : column_from_numpy(array.ptr()); }

void bind_combinators(nb::module_& module) {
  nb::class_<Chooser>(module, "Chooser").def("draw", [](const Chooser& chooser) {
    const Ints positions = chooser.draw();
    return std::vector<int64_t>(positions.begin(), positions.end());
  });
  module.def("perhaps", data::perhaps);
  module.def("some_of", data::some_of);
  module.def("shuffled", data::shuffled);
  module.def("chosen", data::chosen);
  module.def("chain", data::chain);
}

void bind_values(nb::module_& module) {
  module.def("one_hot", [](const std::string& name, int64_t classes, double smoothing, bool keeps_axes) {
    const auto encode = keeps_axes ? data::one_hot_keeping_axes : data::one_hot;
    return on_one_column(name, [=](const Tensor& labels) { return encode(labels, classes, smoothing); });
  });
  module.def("fill", [](nb::handle value) {
    return on_one_column(
        "Fill", [value = constant_of(value)](const Tensor& column) { return data::filled(column, value); });
  });
  nb::enum_<data::Relation>(module, "Relation")
      .value("EQ", data::Relation::Equal)
      .value("NE", data::Relation::NotEqual)
      .value("GT", data::Relation::Greater)
      .value("GE", data::Relation::GreaterOrEqual)
      .value("LT", data::Relation::Less)
      .value("LE", data::Relation::LessOrEqual);
  module.def("mask", [](data::Relation relation, nb::handle constant) {
    return on_one_column("Mask", [=, constant = constant_of(constant)](const Tensor& column) {
      return data::mask(column, relation, constant);
    });
  });
  module.def("unique", [] {
    return on_columns("Unique", [](const Row& row) { return data::unique(only_column(row)); });
  });
}

void bind_shapes(nb::module_& module) {
  module.def("duplicate", [] {
    return on_columns("Duplicate",
                      [](const Row& row) { return Row{only_column(row), data::duplicate(row[0])}; });
  });
  module.def(
      "concatenate",
      [](nb::handle prepend, nb::handle append) {
        return on_columns("Concatenate", [first = constant_of(prepend), last = constant_of(append)](Row row) {
          if (first) row.insert_at(0, first);
          if (last) row.push_back(last);
          return Row{data::concatenated(row)};
        });
      },
      nb::arg("prepend").none(), nb::arg("append").none());
  module.def(
      "pad_end",
      [](const std::vector<Bound>& shape, nb::handle value) {
        return on_one_column("PadEnd", [=, value = constant_of(value)](const Tensor& column) {
          return data::pad_end(column, shape, value);
        });
      },
      nb::arg("shape"), nb::arg("value").none());
  nb::class_<data::Selection>(module, "Selection")
      .def(nb::init<std::vector<int64_t>, Bound, Bound, int64_t>(), nb::arg("indices"),
           nb::arg("start").none(), nb::arg("stop").none(), nb::arg("step"));
  module.def("slice", [](const std::vector<data::Selection>& selections) {
    return on_one_column("Slice", [=](const Tensor& column) { return data::sliced(column, selections); });
  });
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_transforms, module) {
  using namespace ascus::python;
  import_engine();
  bind_combinators(module);
  bind_values(module);
  bind_shapes(module);
}
