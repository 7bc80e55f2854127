#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "data/extension.h"
#include "data/sources/mnist.h"

namespace nb = nanobind;

NB_MODULE(_sources, module) {
  using namespace ascus;
  using namespace ascus::python;
  import_engine();
  module.def("load_mnist", [](const nb::bytes& folder, const data::Names& splits) {
    const std::string path = as_string(folder);
    const WithoutGil released;
    return data::load_mnist(path, splits);
  });
}
