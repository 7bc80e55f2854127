#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "common/gil.h"
#include "core/interrupt.h"
#include "parallel/bucket.h"
#include "parallel/collectives.h"
#include "parallel/lane.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

void wait_without_gil(FunctionRef<void()> wait) {
  std::optional<WithoutGil> released;
  if (PyGILState_Check() != 0) released.emplace();
  wait();
}

/// The function must not raise.
void run_in_turn(nb::callable function) {
  Lane::of_calls().submit([owned = function.release()] {
    const WithGilAgain gil;
    try {
      nb::steal(owned)();
    } catch (nb::python_error& error) {
      error.discard_as_unraisable("a collective in the background");
    }
  });
}

}  // namespace

void bind_collectives(nb::module_& module) {
  set_waiter(wait_without_gil);
  nb::enum_<Fold>(module, "Fold")
      .value("sum", Fold::Sum)
      .value("prod", Fold::Product)
      .value("max", Fold::Max)
      .value("min", Fold::Min);
  nb::enum_<Occasion::Kind>(module, "OccasionKind")
      .value("collective", Occasion::Kind::Collective)
      .value("message", Occasion::Kind::Message)
      .value("request", Occasion::Kind::Request);
  nb::class_<Occasion>(module, "Occasion")
      .def(nb::init<std::string, Group, Occasion::Kind, std::int64_t>(), "task"_a, "group"_a, "kind"_a,
           "tag"_a);
  module.attr("NOBODY") = kNobody;
  module.def(
      "trade",
      [](const Occasion& occasion, const Tensors& outgoing, const Group& destinations,
         const Tensors& like_incoming, const Group& sources) {
        Types incoming;
        for (const Tensor& like : like_incoming) incoming.push_back(like.type());
        return exchange(occasion, outgoing, destinations, std::move(incoming), sources);
      },
      "occasion"_a, "outgoing"_a, "destinations"_a, "like_incoming"_a, "sources"_a);
  module.def("all_gather", &all_gather, "x"_a, "occasion"_a);
  module.def("reduce_scatter", &reduce_scatter, "x"_a, "occasion"_a, "fold"_a);
  module.def("all_reduce", &all_reduce, "x"_a, "occasion"_a, "fold"_a);
  module.def(
      "folded", [](const Tensors& parts, Fold fold) { return folded(parts, fold); }, "parts"_a, "fold"_a);
  module.def("link_devices", &link_devices, "size"_a, "is_willing"_a);
  module.def("run_in_turn", run_in_turn, "function"_a);
  module.def("drain_lanes", [] {
    Lane::of_calls().drain();
    Lane::of_gradients().drain();
  });
  nb::class_<Bucket>(module, "Bucket")
      .def(
          "__init__",
          [](Bucket* self, const Tensors& tensors, const Group& group, const Bucket* previous) {
            new (self) Bucket(tensors, group, false, previous);
          },
          "tensors"_a, "group"_a, "previous"_a.none())
      .def("finish", &Bucket::finish);
}

}  // namespace ascus::python
