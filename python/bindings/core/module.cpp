#include "api/initialize.h"
#include "bindings.h"
#include "common/errors.h"
#include "core/allocator.h"
#include "core/threads.h"
#include "exiting.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

void bind_resources(nb::module_& module) {
  nb::class_<MemoryStats>(module, "MemoryStats")
      .def_ro("live_bytes", &MemoryStats::live_bytes)
      .def_ro("peak_bytes", &MemoryStats::peak_bytes)
      .def_ro("cached_bytes", &MemoryStats::cached_bytes)
      .def_ro("system_allocations", &MemoryStats::system_allocations)
      .def_ro("peak_reserved_bytes", &MemoryStats::peak_reserved_bytes);
  module.def("reset_memory_peaks", &reset_memory_peaks, "live"_a, "reserved"_a);
  module.def("limit_memory", &limit_memory, "bytes"_a);
  module.def("memory_stats", &memory_stats);
  module.def("release_cached_memory", &release_cached_memory);
  module.def("thread_count", &thread_count);
  module.def("set_thread_count", &set_thread_count, "count"_a);
}

void bind_module(nb::module_& module) {
  nb::register_exception_translator(translate_error);
  initialize();
  await_kernels_at_exit();
  // Whatever a daemon thread holds at exit would be listed on the user's screen.
  nb::set_leak_warnings(false);
  const nb::object tensor_type = nb::steal(create_tensor_type());
  module.attr("TensorBase") = tensor_type;
  bind_tensor(tensor_type);
  bind_elementwise(module, tensor_type);
  bind_mathematics(module);
  bind_views(module, tensor_type);
  bind_ops(module);
  bind_coordinates(module);
  bind_windows(module);
  bind_sampling(module);
  bind_linalg(module);
  bind_resources(module);
  bind_devices(module);
  bind_memory(module);
  bind_transforms(module);
  bind_sizes(module);
  bind_compiler(module);
  bind_plugins(module);
  bind_losses(module);
  bind_models(module);
  bind_collectives(module);
  bind_plans(module);
  bind_observers(module);
}

}  // namespace
}  // namespace ascus::python

NB_MODULE(_core, module) { ascus::python::bind_module(module); }
