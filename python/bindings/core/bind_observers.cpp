#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "common/gil.h"
#include "core/interpreter.h"
#include "core/observing.h"
#include "graph/printer.h"
#include "parallel/meetings.h"
#include "runtime/inspection.h"
#include "runtime/profiler.h"
#include "runtime/report.h"

namespace ascus::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

std::string_view or_empty(const char* characters) { return characters != nullptr ? characters : ""; }

std::vector<std::string> spelt(const Types& types) {
  std::vector<std::string> all;
  for (const Type& type : types) all.push_back(to_string(type));
  return all;
}

std::vector<std::int64_t> sizes_in_bytes(const Work& work) {
  std::vector<std::int64_t> all;
  for (const Types* types : {&work.operands, &work.results}) {
    for (const Type& type : *types) all.push_back(byte_count(type));
  }
  return all;
}

void bind_sources(nb::module_& module) {
  nb::enum_<Direction>(module, "Direction")
      .value("forward", Direction::Forward)
      .value("backward", Direction::Backward)
      .value("again", Direction::Again);
  nb::class_<SourceLine>(module, "SourceLine")
      .def_prop_ro("file", [](const SourceLine& source) { return or_empty(source.file); })
      .def_prop_ro("cells", [](const SourceLine& source) { return or_empty(source.cells); })
      .def_ro("line", &SourceLine::line)
      .def_ro("direction", &SourceLine::direction)
      .def_ro("is_marked", &SourceLine::is_marked);
  nb::class_<NodeReport>(module, "NodeReport")
      .def_ro("op", &NodeReport::op)
      .def_prop_ro("types", [](const NodeReport& node) { return spelt(node.types); })
      .def_ro("inputs", &NodeReport::inputs)
      .def_ro("source", &NodeReport::source);
  module.def("report_nodes", report_nodes, "function"_a);
  module.def("want_sources", want_sources, "wants"_a);
}

/// A place among Cells, ready to be entered at no more cost than a call.
struct CellPath {
  const char* path;
  bool is_marked;
};

void bind_cell_paths(nb::module_& module) {
  nb::class_<CellPath>(module, "CellPath")
      .def(
          "__init__",
          [](CellPath* self, std::string_view path, bool is_marked) {
            new (self) CellPath{path.empty() ? nullptr : interned(path), is_marked};
          },
          "path"_a, "is_marked"_a)
      .def("enter", [](const CellPath& self) { set_cells(self.path, self.is_marked); });
}

/// An op that has just run. It lasts only as long as the inspector's call.
struct Application {
  PrimitivePtr primitive;
  Tensors operands;
  Tensors results;
  SourceLine source;
};

void show_to_python(const Primitive& primitive, Inputs operands, Inputs results) {
  // A thread of the engine's must not wait for the GIL, whose holder may be waiting for it.
  if (PyGILState_GetThisThreadState() == nullptr) return;
  const WithGilAgain gil;
  Application application{primitive.shared_from_this(), Tensors(operands.begin(), operands.end()),
                          Tensors(results.begin(), results.end()), current_source()};
  nb::module_::import_("ascus._observing.inspectors").attr("show")(std::move(application));
}

void bind_inspection(nb::module_& module) {
  nb::class_<Application>(module, "Application")
      .def_prop_ro("name", [](const Application& op) { return Work{op.primitive}.name(); })
      .def_prop_ro("description", [](const Application& op) { return describe(*op.primitive); })
      .def_prop_ro("operands", [](const Application& op) { return op.operands; })
      .def_prop_ro("results", [](const Application& op) { return op.results; })
      .def_ro("source", &Application::source)
      .def("repeat", [](const Application& op) { return ascus::bind(*op.primitive, op.operands); });
  set_inspector(show_to_python);
}

void bind_profiler(nb::module_& module) {
  nb::class_<Work>(module, "Work")
      .def_prop_ro("name", &Work::name)
      .def_prop_ro("flops", &Work::flops)
      .def_prop_ro("operands", [](const Work& work) { return spelt(work.operands); })
      .def_prop_ro("results", [](const Work& work) { return spelt(work.results); })
      .def_prop_ro("sizes_in_bytes", sizes_in_bytes);
  nb::class_<Span>(module, "Span")
      .def_prop_ro("work", [](const Span& span) -> const Work& { return *span.work; })
      .def_prop_ro("work_id",
                   [](const Span& span) { return reinterpret_cast<std::uintptr_t>(span.work.get()); })
      .def_ro("source", &Span::source)
      .def_ro("start", &Span::start)
      .def_ro("end", &Span::end)
      .def_ro("thread", &Span::thread)
      .def_ro("live_bytes", &Span::live_bytes)
      .def_prop_ro("addresses", [](const Span& span) {
        std::vector<std::uintptr_t> all;
        for (const std::byte* address : span.addresses)
          all.push_back(reinterpret_cast<std::uintptr_t>(address));
        return all;
      });
  module.def(
      "take_profile",
      [] {
        Profile profile = take_profile();
        return std::pair(std::move(profile.spans), profile.dropped);
      },
      "The spans since the last call, and how many more were dropped.");
}

void bind_meetings(nb::module_& module) {
  nb::class_<Meeting>(module, "LoggedMeeting")
      .def_prop_ro("task", [](const Meeting& meeting) { return meeting.occasion.task; })
      .def_prop_ro("group", [](const Meeting& meeting) { return meeting.occasion.group; })
      .def_prop_ro("tag", [](const Meeting& meeting) { return meeting.occasion.tag; })
      .def_prop_ro("is_of_gradients",
                   [](const Meeting& meeting) { return meeting.occasion.kind == Occasion::Kind::Gradients; })
      .def_ro("destinations", &Meeting::destinations)
      .def_ro("sources", &Meeting::sources);
  module.def("log_meetings", log_meetings, "on"_a);
}

}  // namespace

void bind_observers(nb::module_& module) {
  nb::enum_<Observer>(module, "Observer")
      .value("profiler", Observer::Profiler)
      .value("inspector", Observer::Inspector)
      .value("dry_run", Observer::DryRun);
  module.def("turn", turn, "observer"_a, "on"_a);
  module.def("is_on", is_on, "observer"_a);
  bind_sources(module);
  bind_cell_paths(module);
  bind_inspection(module);
  bind_profiler(module);
  bind_meetings(module);
}

}  // namespace ascus::python
