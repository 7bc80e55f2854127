#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "common/errors.h"
#include "common/gil.h"
#include "core/interrupt.h"
#include "exiting.h"
#include "graph/control_flow.h"
#include "graph/printer.h"
#include "runtime/capture.h"
#include "runtime/report.h"
#include "source_lines.h"

namespace ascus::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

/// Below this many elements a call is over sooner than the GIL could change hands.
constexpr std::int64_t kBriefCall = 16384;

using TensorList = nb::typed<nb::sequence, Tensor>;

/// The tensor objects made during a capture that it would leave without elements.
nb::list stranded_tensors(const TensorCensus& census, const Capture& capture) {
  nb::list found;
  for (PyObject* tensor : census.alive) {
    Variable& variable = *unfilled_variable_of(tensor);
    if (variable.peek().symbol().owner != 0 && !capture.is_hidden_input(variable.root()))
      found.append(nb::handle(tensor));
  }
  return found;
}

/// `function` gets the inputs, and a function that lists the stranded tensors so far.
std::shared_ptr<CapturedFunction> capture(const Tensors& examples,
                                          const std::vector<std::vector<std::int64_t>>& dynamic_axes,
                                          const nb::callable& function, const nb::callable& on_value_needed,
                                          const nb::callable& on_write) {
  const Locating locating;
  Capture capture({[&](std::string_view op) { on_value_needed(op); },
                   [&](const Variable& variable) { on_write(variable.serial()); }});
  Tensors inputs;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const std::vector<std::int64_t>& axes = dynamic_axes.at(i);
    inputs.push_back(capture.add_argument(examples[i], {axes.begin(), axes.end()}));
  }
  const nb::object arguments = nb::cast(inputs);
  const TensorCensus census;
  const nb::object results =
      call_python(function, arguments, nb::cpp_function([&] { return stranded_tensors(census, capture); }));
  return capture.compile(to_tensors(results.ptr()));
}

nb::object call(CapturedFunction& function, const Tensors& arguments) {
  const std::optional<Tensors> results = function.call(arguments, [&](FunctionRef<void()> launch) {
    if (function.latest()->element_traffic() >= kBriefCall) {
      compute_without_gil(launch);
    } else {
      launch();
    }
  });
  return results ? nb::steal(wrap(*results)) : nb::none();
}

void bind_reports(nb::module_& module) {
  nb::class_<PassReport>(module, "PassReport")
      .def_ro("name", &PassReport::name)
      .def_ro("text", &PassReport::text)
      .def_ro("dot", &PassReport::dot);
  nb::class_<KernelReport>(module, "KernelReport")
      .def_ro("name", &KernelReport::name)
      .def_ro("results", &KernelReport::results)
      .def_ro("instructions", &KernelReport::instructions)
      .def_ro("source", &KernelReport::source);
  nb::class_<ExecutionReport>(module, "ExecutionReport")
      .def_ro("kernels", &ExecutionReport::kernels)
      .def_ro("traced_ops", &ExecutionReport::traced_ops)
      .def_ro("arena_bytes", &ExecutionReport::arena_bytes);
}

void bind_captured_function(nb::module_& module) {
  nb::class_<CapturedFunction>(module, "CapturedFunction")
      .def("call", call, "arguments"_a,
           nb::sig("def call(self, arguments: collections.abc.Sequence[ascus._tensor.Tensor]) "
                   "-> tuple[ascus._tensor.Tensor, ...] | None"))
      .def("report_passes", report_passes)
      .def("report_execution", report_execution)
      .def("__str__", [](const CapturedFunction& function) {
        std::string all;
        for (const Graph& segment : function.segments()) all += to_string(segment);
        return all;
      });
  module.def("is_live", [](nb::handle x) { return is_live(nb::cast<VariablePtr>(x)->peek()); }, "x"_a);
  module.def("capture", capture, "examples"_a, "dynamic_axes"_a, "function"_a, "on_value_needed"_a,
             "on_write"_a);
}

void bind_control_flow(nb::module_& module) {
  nb::class_<Region>(module, "Region")
      .def(nb::init<>())
      .def(
          "add_input", [](Region& region, const Tensor& like) { return region.add_input(like.type()); },
          "like"_a)
      .def(
          "run",
          [](Region& region, const nb::callable& body) {
            nb::object result;
            region.run([&] { result = call_python(body); });
            return result;
          },
          "body"_a, nb::sig("def run(self, body: collections.abc.Callable[[], typing.Any]) -> typing.Any"))
      .def("written", [](const Region& region) {
        nb::list variables;
        for (const VariablePtr& variable : region.written()) variables.append(variable);
        return nb::typed<nb::list, Tensor>(variables);
      });

  module.def(
      "cond",
      [](const Tensor& index, const std::vector<Region*>& regions, const std::vector<TensorList>& results) {
        std::vector<Closure> branches;
        branches.reserve(regions.size());
        for (std::size_t i = 0; i < regions.size(); ++i)
          branches.push_back(regions[i]->close(nb::cast<Tensors>(results.at(i))));
        return cond(index, std::move(branches));
      },
      "index"_a, "regions"_a, "results"_a);
  module.def(
      "while_loop",
      [](const Tensors& carried, Region& body, const Tensors& results) {
        return while_loop(carried, body.close(results));
      },
      "carried"_a, "body"_a, "results"_a);
}

}  // namespace

void bind_compiler(nb::module_& module) {
  bind_reports(module);
  bind_captured_function(module);
  bind_control_flow(module);
  set_interrupt_check(check_signals);
  set_locator(current_source_line);
}

}  // namespace ascus::python
