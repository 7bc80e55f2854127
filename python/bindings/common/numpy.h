#pragma once

#include <Python.h>

#include "core/tensor.h"

// Exchange with NumPy. All of it needs the GIL, and reports failure by throwing (see errors.h).

namespace ascus::python {

/// Whether `object` is an ndarray, or a NumPy scalar.
bool is_ndarray(PyObject* object);
bool is_numpy_scalar(PyObject* object);

/// A row-major copy of what `numpy.asarray(object)` gives. Text and bytes become String.
Tensor copy_from_numpy(PyObject* object);

/// A tensor over the array's own memory, or a copy if that is read-only, unaligned, byte-swapped or text.
/// It may be dropped on any thread; the array is then released under the GIL.
Tensor share_from_numpy(PyObject* object);

/// As `copy_from_numpy`, but bytes become Bytes. A lone string of them keeps its trailing zeros.
Tensor column_from_numpy(PyObject* object);

/// A new reference to an ndarray over the memory of a concrete tensor. Strings and broadcasts are copied.
PyObject* to_numpy(const Tensor& tensor);

/// The very tensor that `to_numpy` made this array from, in any module; of another array, a copy.
Tensor reclaim_from_numpy(PyObject* object);

}  // namespace ascus::python
