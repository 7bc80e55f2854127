#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` that locates the maxima of windows and of overlapping boxes.
void bind_windows(nanobind::module_& module);

}  // namespace ascus::python
