#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// Exporting, loading and quantizing.
void bind_models(nanobind::module_& module);

}  // namespace ascus::python
