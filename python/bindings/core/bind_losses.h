#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` for losses and the alignment of sequences.
void bind_losses(nanobind::module_& module);

}  // namespace ascus::python
