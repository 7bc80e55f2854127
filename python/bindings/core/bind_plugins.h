#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` that loads users' libraries: kernels and graph passes.
void bind_plugins(nanobind::module_& module);

}  // namespace ascus::python
