#pragma once

#include <Python.h>

#include <string_view>

namespace ascus::python {

/// A new reference to the Python number or string in a tensor of one element. Errors name `op`.
PyObject* only_element(PyObject* tensor, std::string_view op);

}  // namespace ascus::python
