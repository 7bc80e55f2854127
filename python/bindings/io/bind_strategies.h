#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

void bind_strategies(nanobind::module_& module);

}  // namespace ascus::python
