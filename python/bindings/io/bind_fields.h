#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The fields of small Protocol Buffers messages.
void bind_fields(nanobind::module_& module);

}  // namespace ascus::python
