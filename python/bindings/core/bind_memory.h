#pragma once

#include <nanobind/nanobind.h>

namespace ascus::python {

/// The part of `ascus._core` that shows a tensor's memory to others: DLPack, addresses and raw bytes.
void bind_memory(nanobind::module_& module);

}  // namespace ascus::python
