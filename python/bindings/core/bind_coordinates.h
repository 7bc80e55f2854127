#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` that addresses elements by coordinates: diagonals, scatters, sparse matrices.
void bind_coordinates(nanobind::module_& module);

}  // namespace ascus::python
