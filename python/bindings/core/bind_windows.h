#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` for images and boxes.
void bind_windows(nanobind::module_& module);

}  // namespace ascus::python
