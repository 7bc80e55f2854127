#pragma once

#include <nanobind/nanobind.h>

#include <utility>

#include "casters.h"

// The parts of the module `ascus._core`. Functions keep their C++ names and argument order; a struct
// (Type, Box, Sliding, AdamSettings) is passed as its fields.

namespace ascus::python {

void bind_tensor(nanobind::handle type);
void bind_elementwise(nanobind::module_& module, nanobind::handle tensor_type);
void bind_views(nanobind::module_& module, nanobind::handle tensor_type);
void bind_ops(nanobind::module_& module);
void bind_transforms(nanobind::module_& module);
void bind_sizes(nanobind::module_& module);
void bind_compiler(nanobind::module_& module);

/// Adds a method to the tensor type, which is not one of nanobind's classes.
template <class Function, class... Extra>
void def_method(nanobind::handle type, const char* name, Function&& function, const Extra&... extra) {
  nanobind::cpp_function_def(std::forward<Function>(function), nanobind::scope(type), nanobind::name(name),
                             nanobind::is_method(), extra...);
}

/// Another variable for the same elements.
inline VariablePtr alias_of(const VariablePtr& x) {
  return Variable::view_of(x, [](const Tensor& value) { return value; });
}

}  // namespace ascus::python
