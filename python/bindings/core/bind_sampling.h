#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` that draws from distributions whose parameters are tensors.
void bind_sampling(nanobind::module_& module);

}  // namespace ascus::python
