#include "bind_strategies.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "common/bytes.h"
#include "io/strategy_file.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {

using namespace io;

void bind_strategies(nb::module_& module) {
  nb::class_<ParameterLayout>(module, "ParameterLayout")
      .def(nb::init<Numbers, std::vector<Numbers>, Numbers, Numbers, std::int64_t, std::int64_t,
                    std::int64_t>(),
           "device_matrix"_a, "tensor_maps"_a, "split_shape"_a, "indices_offset"_a, "field"_a, "shard_step"_a,
           "shard_size"_a)
      .def_ro("device_matrix", &ParameterLayout::device_matrix)
      .def_ro("tensor_maps", &ParameterLayout::tensor_maps)
      .def_ro("split_shape", &ParameterLayout::split_shape)
      .def_ro("indices_offset", &ParameterLayout::indices_offset)
      .def_ro("field", &ParameterLayout::field)
      .def_ro("shard_step", &ParameterLayout::shard_step)
      .def_ro("shard_size", &ParameterLayout::shard_size);
  nb::class_<OperatorStrategy>(module, "OperatorStrategy")
      .def(nb::init<std::int64_t, std::vector<Numbers>>(), "stage"_a, "counts"_a)
      .def_ro("stage", &OperatorStrategy::stage)
      .def_ro("counts", &OperatorStrategy::counts);
  nb::class_<StrategyFile>(module, "StrategyFile")
      .def(nb::init<>())
      .def_rw("current_stage", &StrategyFile::current_stage)
      .def_rw("operators", &StrategyFile::operators)
      .def_rw("layouts", &StrategyFile::layouts)
      .def("serialize", [](const StrategyFile& file) { return as_bytes(serialize(file)); });
  module.def(
      "parse_strategy_file", [](const nb::bytes& contents) { return parse_strategy_file(view_of(contents)); },
      "contents"_a);
  module.def(
      "parse_group_file", [](const nb::bytes& contents) { return parse_group_file(view_of(contents)); },
      "contents"_a);
  module.def(
      "serialize_group_file", [](const Numbers& ranks) { return as_bytes(serialize_group_file(ranks)); },
      "ranks"_a);
}

}  // namespace ascus::python
