#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The elementary and special functions, and the activations.
void bind_mathematics(nanobind::module_& module);

}  // namespace ascus::python
