#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "graph/printer.h"
#include "runtime/capture.h"
#include "source_lines.h"

namespace ascus::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

/// Below this many elements a call is over sooner than the GIL could change hands.
constexpr std::int64_t kBriefCall = 16384;

std::shared_ptr<CompiledFunction> capture(const Tensors& examples, const nb::callable& function) {
  Capture capture(current_source_line);
  Tensors inputs;
  for (const Tensor& example : examples) inputs.push_back(capture.add_input(example.type()));
  const nb::object results = function(inputs);
  return capture.compile(to_tensors(results.ptr()));
}

nb::object call(CompiledFunction& function, const Tensors& arguments) {
  const std::optional<Tensors> results = function.call(arguments, [&](FunctionRef<void()> launch) {
    if (function.element_traffic() < kBriefCall) return launch();
    const nb::gil_scoped_release release;
    launch();
  });
  return results ? nb::steal(wrap(*results)) : nb::none();
}

}  // namespace

void bind_compiler(nb::module_& module) {
  nb::class_<CompiledFunction>(module, "CompiledFunction")
      .def("call", call, "arguments"_a,
           nb::sig("def call(self, arguments: collections.abc.Sequence[ascus._tensor.Tensor]) "
                   "-> tuple[ascus._tensor.Tensor, ...] | None"))
      .def("__str__", [](const CompiledFunction& function) { return to_string(function.graph()); });

  module.def("capture", capture, "examples"_a, "function"_a);
}

}  // namespace ascus::python
