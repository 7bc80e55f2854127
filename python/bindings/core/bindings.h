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
void bind_coordinates(nanobind::module_& module);
void bind_devices(nanobind::module_& module);
void bind_linalg(nanobind::module_& module);
void bind_losses(nanobind::module_& module);
void bind_mathematics(nanobind::module_& module);
void bind_memory(nanobind::module_& module);
void bind_models(nanobind::module_& module);
void bind_observers(nanobind::module_& module);
void bind_collectives(nanobind::module_& module);
void bind_plans(nanobind::module_& module);
void bind_plugins(nanobind::module_& module);
void bind_sampling(nanobind::module_& module);
void bind_windows(nanobind::module_& module);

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
