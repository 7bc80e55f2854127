#pragma once

#include <Python.h>

#include "ops/variable.h"

// The CPython type behind `ascus.Tensor`. Failures are thrown (see common/errors.h).

namespace ascus::python {

bool is_tensor(PyObject* object);

/// The variable inside a tensor object. One with a lazy initializer is filled first.
const VariablePtr& variable_of(PyObject* tensor);

/// A new reference to a new `ascus.Tensor`.
PyObject* wrap(Tensor value);
PyObject* wrap(VariablePtr variable);

}  // namespace ascus::python
