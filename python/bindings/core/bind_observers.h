#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The profiler, inspectors, dry runs and the log of meetings.
void bind_observers(nanobind::module_& module);

}  // namespace ascus::python
