#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <pthread.h>

#include "backends/cpu/cpu_backend.h"
#include "backends/gpu/cuda/cuda_driver.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/gpu_backend.h"
#include "backends/gpu/opencl/opencl_driver.h"
#include "bindings.h"
#include "casters.h"
#include "common/gil.h"
#include "core/interpreter.h"
#include "core/strides.h"
#include "runtime/plugged_allocator.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

using gpu::Gpu;
using Unlocked = nb::call_guard<WithoutGil>;

void warn_of_fallback(const std::string& op) {
  const WithGilAgain gil;
  nb::module_::import_("ascus._devices").attr("warn_of_fallback")(op);
}

Gpu& open_gpu(std::unique_ptr<gpu::Driver> driver, const std::string& kernel_folder) {
  Gpu& opened = Gpu::open(std::move(driver), kernel_folder);
  gpu::on_host_fallback(warn_of_fallback);
  // A dataset's workers compute on the host.
  pthread_atfork(nullptr, nullptr, [] { set_backend(cpu::cpu_backend()); });
  return opened;
}

void bind_drivers(nb::module_& module) {
  using gpu::Properties;
  nb::class_<Properties>(module, "GpuProperties")
      .def_ro("driver", &Properties::driver)
      .def_ro("name", &Properties::name)
      .def_ro("memory_bytes", &Properties::memory_bytes)
      .def_ro("units", &Properties::units)
      .def_ro("major", &Properties::major)
      .def_ro("minor", &Properties::minor);
  module.def("set_cuda_library_folders", gpu::cuda::set_library_folders, "folders"_a);
  module.def("cuda_devices", gpu::cuda::devices);
  module.def("opencl_devices", gpu::opencl::devices, "any_kind"_a);
  module.def(
      "open_cuda",
      [](std::size_t index, const std::string& folder) -> Gpu& {
        return open_gpu(gpu::cuda::open(index), folder);
      },
      "index"_a, "kernel_folder"_a, nb::rv_policy::reference);
  module.def(
      "open_opencl",
      [](std::size_t index, bool any_kind, const std::string& folder) -> Gpu& {
        return open_gpu(gpu::opencl::open(index, any_kind), folder);
      },
      "index"_a, "any_kind"_a, "kernel_folder"_a, nb::rv_policy::reference);
  module.def(
      "compile_for_cuda",
      [](const std::string& source, int capability) { return gpu::cuda::compile(source, capability).size(); },
      "source"_a, "capability"_a, Unlocked(),
      "The size of the binary that NVRTC makes of a generated kernel.");
}

/// An event that Python may hold.
struct Mark {
  gpu::EventPtr event;
};

void bind_streams(nb::module_& module) {
  using gpu::Stream;
  nb::class_<Mark>(module, "GpuEvent")
      .def("is_done", [](const Mark& mark) { return mark.event->is_done(); })
      .def(
          "wait", [](const Mark& mark) { mark.event->wait(); }, Unlocked())
      .def(
          "milliseconds_since",
          [](const Mark& mark, const Mark& start) { return mark.event->milliseconds_since(*start.event); },
          "start"_a);
  nb::class_<Stream>(module, "GpuStream")
      .def(
          "mark", [](Stream& stream, bool is_timed) { return Mark{stream.mark(is_timed)}; }, "is_timed"_a)
      .def("is_done", [](Stream& stream) { return stream.fence()->is_done(); })
      .def(
          "wait_for", [](Stream& stream, const Mark& mark) { stream.wait_for(*mark.event); }, "event"_a)
      .def(
          "finish",
          [](Stream& stream) {
            // So that `is_done` has an event which is known to be done, and need not make a new one.
            stream.fence()->wait();
          },
          Unlocked());
}

void bind_gpu(nb::module_& module) {
  using gpu::Settings;
  nb::class_<Settings>(module, "GpuSettings")
      .def(nb::init<>())
      .def_rw("matmul_allows_tf32", &Settings::matmul_allows_tf32)
      .def_rw("conv_allows_tf32", &Settings::conv_allows_tf32)
      .def_rw("is_deterministic", &Settings::is_deterministic)
      .def_rw("conv_algorithms", &Settings::conv_algorithms, "For the input, the weight and the output.");
  nb::class_<Gpu>(module, "Gpu")
      .def_prop_ro("properties", &Gpu::properties)
      .def(
          "activate",
          [](Gpu& self, const Settings& settings) {
            self.settings = settings;
            set_backend(gpu::gpu_backend());
          },
          "settings"_a)
      .def(
          "set_launching",
          [](Gpu& self, bool blocks, bool records) {
            self.is_blocking = blocks;
            self.is_recording_allowed = records;
          },
          "blocks"_a, "records"_a)
      .def("synchronize", &Gpu::synchronize, Unlocked())
      .def("default_stream", &Gpu::default_stream, nb::rv_policy::reference)
      .def("make_stream", &Gpu::make_stream, "priority"_a, nb::rv_policy::reference)
      .def("set_current_stream", &Gpu::set_current_stream, "stream"_a)
      .def("memory_stats", [](Gpu& self) { return self.memory().stats(); })
      .def("release_cached_memory", [](Gpu& self) { self.memory().release(); })
      .def(
          "limit_memory", [](Gpu& self, std::int64_t bytes) { self.memory().limit(bytes); }, "bytes"_a)
      .def(
          "reset_memory_peaks",
          [](Gpu& self, bool live, bool reserved) { self.memory().reset_peaks(live, reserved); }, "live"_a,
          "reserved"_a)
      .def(
          "kernel_counts",
          [](Gpu& self) {
            const auto [compiled, loaded] = self.kernels().counts();
            return std::pair(compiled, loaded);
          },
          "How many kernels have been compiled, and how many loaded from the cache's folder.")
      .def("kernel_sources", [](Gpu& self) { return self.kernels().sources(); })
      .def("recording_count", [](Gpu& self) { return self.recording_count.load(); })
      .def("host_kernel_count", [](Gpu& self) { return self.host_kernel_count.load(); });
  module.def("activate_cpu", [] { set_backend(cpu::cpu_backend()); });
}

void bind_residence(nb::module_& module) {
  module.def(
      "copy_to_host",
      [](const Tensor& x) {
        require_concrete(x, "move_to");
        return copy_to_host(x);
      },
      "x"_a);
  module.def(
      "send_to_device",
      [](const Tensor& x) {
        if (x.is_concrete() && !holds_strings(x.dtype())) x.address_on(active_device());
      },
      "x"_a, "Starts to bring the elements to where kernels will want them.");
  module.def(
      "is_on_device", [](const Tensor& x) { return x.is_concrete() && x.storage()->is_on_device(); }, "x"_a);
  module.def(
      "reserve",
      [](std::int64_t bytes) { return Tensor::empty({DType::UInt8, {bytes}}, {1}, active_device()); },
      "bytes"_a, "Uninitialised memory of the current device.");
}

void bind_plugged_allocators(nb::module_& module) {
  const nb::class_<PluggedAllocator> type(module, "PluggedAllocator");
  // It is never destroyed, since its blocks may outlive every Python object.
  module.def(
      "plug_allocator",
      [](const std::string& path, const std::string& allocate, const std::string& release) {
        return new PluggedAllocator(path, allocate, release);
      },
      "path"_a, "allocate"_a, "release"_a, nb::rv_policy::reference);
  module.def(
      "divert_allocations",
      [](PluggedAllocator* allocator, int device_number) {
        if (allocator != nullptr) allocator->serve(active_device(), device_number);
        return dynamic_cast<PluggedAllocator*>(divert_allocations(active_device(), allocator));
      },
      "allocator"_a.none(), "device_number"_a, nb::rv_policy::reference,
      nb::sig("def divert_allocations(allocator: PluggedAllocator | None, device_number: int) -> "
              "PluggedAllocator | None"));
}

}  // namespace

void bind_devices(nb::module_& module) {
  bind_streams(module);
  bind_gpu(module);
  bind_drivers(module);
  bind_residence(module);
  bind_plugged_allocators(module);
}

}  // namespace ascus::python
