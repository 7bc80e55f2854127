#pragma once

#include <Python.h>

#include <vector>

// The parts of the type `TensorBase` that have files of their own.

namespace ascus::python {

using Slots = std::vector<PyType_Slot>;

template <class Pointer>
PyType_Slot slot(int id, Pointer* pointer) {
  return {id, reinterpret_cast<void*>(pointer)};
}

/// Arithmetic and comparisons. There are no in-place slots, so `+=` only rebinds a name.
Slots operator_slots();
/// `bool`, `int`, `float` and `operator.index`.
Slots scalar_slots();
Slots indexing_slots();

}  // namespace ascus::python
