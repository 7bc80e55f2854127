#pragma once

#include <Python.h>

#include <unordered_set>

#include "ops/variable.h"

// The CPython type behind `ascus.Tensor`. Failures are thrown (see common/errors.h).

namespace ascus::python {

/// A new reference to the type `TensorBase`. Call it once, before anything else here.
PyObject* create_tensor_type();

bool is_tensor(PyObject* object);
/// Whether a tensor stands in a trace for a Python number, and so is weakly typed.
bool stands_for_number(PyObject* tensor);

/// The variable inside a tensor object. One with a lazy initializer is filled first.
const VariablePtr& variable_of(PyObject* tensor);

/// A new reference to a new `ascus.Tensor`, or to None for an absent tensor.
PyObject* wrap(Tensor value);
PyObject* wrap(VariablePtr variable);

/// While one lives, it knows which of the tensor objects made on its thread are still alive.
class TensorCensus {
 public:
  TensorCensus();
  TensorCensus(const TensorCensus&) = delete;
  TensorCensus& operator=(const TensorCensus&) = delete;
  ~TensorCensus();

  /// Borrowed references, in no order.
  std::unordered_set<PyObject*> alive;
  const PyThreadState* const thread = PyThreadState_Get();
};

/// Makes `tensor` stand for `variable`. If `fill` is given, the first read takes its value from `fill()`.
void reset(PyObject* tensor, VariablePtr variable, PyObject* fill = nullptr);

/// A borrowed reference to the `fill` that has yet to be called; null if there is none.
PyObject* pending_fill(PyObject* tensor);

/// As `variable_of`, but a lazy tensor stays lazy, and its variable holds a placeholder.
const VariablePtr& unfilled_variable_of(PyObject* tensor);
inline const Type& type_of(PyObject* tensor) { return unfilled_variable_of(tensor)->type(); }

}  // namespace ascus::python
