#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

void bind_geometry(nanobind::module_& module);

void bind_pixels(nanobind::module_& module);

}  // namespace ascus::python
