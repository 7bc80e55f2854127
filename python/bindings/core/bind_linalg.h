#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` with norms, decompositions, solvers and the Fourier transform.
void bind_linalg(nanobind::module_& module);

}  // namespace ascus::python
