#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The choice of a device, its streams and its memory.
void bind_devices(nanobind::module_& module);

}  // namespace ascus::python
