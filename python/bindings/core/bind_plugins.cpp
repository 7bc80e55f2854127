#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "casters.h"
#include "graph/custom_passes.h"
#include "runtime/aot_kernel.h"

namespace ascus::python {

namespace nb = nanobind;
using namespace nb::literals;

void bind_plugins(nb::module_& module) {
  // Graphs share the kernel, and may let go of it without the GIL, so Python must not own it.
  using Kernel = std::shared_ptr<AotKernel>;
  struct Handle {
    Kernel kernel;
  };
  nb::class_<Handle>(module, "AotKernel")
      .def(
          "__init__",
          [](Handle* self, const std::string& path, std::string name, AotExtra::Values attributes) {
            new (self) Handle{std::make_shared<AotKernel>(path, std::move(name), std::move(attributes))};
          },
          "path"_a, "name"_a, "attributes"_a)
      .def(
          "infer_shape",
          [](const Handle& self, const Tensors& inputs) { return self.kernel->infer_shape(inputs); },
          "inputs"_a)
      .def(
          "infer_dtype",
          [](const Handle& self, const Tensors& inputs) { return self.kernel->infer_dtype(inputs); },
          "inputs"_a)
      .def(
          "apply",
          [](const Handle& self, const Tensors& inputs, const Tensors& like_results, bool is_ordered) {
            Types results;
            for (const Tensor& result : like_results) results.push_back(result.type());
            return self.kernel->apply(inputs, std::move(results),
                                      is_ordered ? Effects::Ordered : Effects::None);
          },
          "inputs"_a, "like_results"_a, "is_ordered"_a);
  module.def("register_custom_pass", &register_custom_pass, "name"_a, "path"_a, "on_host"_a, "on_device"_a);
}

}  // namespace ascus::python
