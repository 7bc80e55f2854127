#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` that aligns sequences.
void bind_alignment(nanobind::module_& module);

}  // namespace ascus::python
