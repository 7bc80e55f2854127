#pragma once

#include <Python.h>

#include <optional>

#include "core/tensor.h"

// Python objects as the engine's values, and back. Each `to_x` takes what its `is_x` accepts.
// Failures are thrown (see common/errors.h), and results for Python are new references.

namespace ascus::python {

/// Of lists and tuples. It also ends the descent into a list that contains itself.
inline constexpr int kDeepestNesting = kLargestRank;

inline bool is_sequence(PyObject* object) { return PyTuple_Check(object) || PyList_Check(object); }

/// The objects of `ascus.dtype` that tensors can have.
bool is_dtype(PyObject* object);
DType to_dtype(PyObject* object);
PyObject* wrap(DType dtype);

/// Python's bools, ints and floats. An int too wide for 64 bits counts as a float.
inline bool is_python_number(PyObject* object) { return PyFloat_Check(object) || PyLong_Check(object); }
/// Those, NumPy's scalars and symbolic sizes.
bool is_number(PyObject* object);
Number to_number(PyObject* object);

/// Whatever has `__index__`.
std::int64_t to_integer(PyObject* object);

/// A tuple or list of integers; `to_ints` also takes any other iterable of them.
bool is_ints(PyObject* object);
Ints to_ints(PyObject* object);
PyObject* wrap(const Ints& values);

/// The same, keeping the sizes that are symbolic (see sizes.h).
Shape to_shape(PyObject* object);
PyObject* wrap(const Shape& shape);

/// A tuple or list of tensors.
bool is_tensors(PyObject* object);
Tensors to_tensors(PyObject* object);
/// A tuple, with None for an absent tensor.
PyObject* wrap(const Tensors& values);

/// A tensor from a number, an array, or nested sequences of those and of tensors. Without a `dtype`,
/// arrays keep theirs and Python's floats give Float32. A tensor object gives its value, uncopied.
Tensor from_data(PyObject* data, std::optional<DType> dtype = std::nullopt);

}  // namespace ascus::python
