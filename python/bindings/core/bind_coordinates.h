#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` that addresses elements by their coordinates: diagonals and sparse matrices.
void bind_coordinates(nanobind::module_& module);

}  // namespace ascus::python
