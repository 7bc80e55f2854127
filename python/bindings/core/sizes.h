#pragma once

#include <Python.h>

#include "core/dim.h"

// Sizes in Python: an int, or an `ascus._size.Size` for one that is symbolic.
namespace ascus::python {

bool is_symbolic_size(PyObject* object);
/// An integer tensor of one element that has no value yet. As a size it is symbolic.
bool is_traced_integer(PyObject* object);
/// Whatever has `__index__`.
inline bool is_dim(PyObject* object) { return PyIndex_Check(object) != 0; }
Dim to_dim(PyObject* object);
PyObject* wrap(Dim size);

}  // namespace ascus::python
