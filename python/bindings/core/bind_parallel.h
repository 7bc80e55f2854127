#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

void bind_collectives(nanobind::module_& module);
void bind_plans(nanobind::module_& module);

}  // namespace ascus::python
