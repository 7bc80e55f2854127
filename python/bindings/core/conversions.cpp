#include "conversions.h"

#include <algorithm>
#include <array>
#include <span>

#include "backends/cpu/cpu_backend.h"
#include "common/errors.h"
#include "common/numpy.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/elementwise_family.h"
#include "sizes.h"
#include "tensor_object.h"

namespace ascus::python {
namespace {

/// Valid only until Python code runs, which may resize a list.
std::span<PyObject*> items_of(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence))};
}

const std::array<PyObject*, kDTypeCount>& dtype_objects() {
  static const std::array<PyObject*, kDTypeCount> objects = [] {
    const Reference module = checked(PyImport_ImportModule("ascus.dtype"));
    const Reference by_name = checked(PyObject_GetAttrString(module.get(), "_BY_NAME"));
    std::array<PyObject*, kDTypeCount> found{};
    for (int code = 0; code < kDTypeCount; ++code) {
      const std::string name = to_string(static_cast<DType>(code));
      found[code] = checked(PyMapping_GetItemString(by_name.get(), name.c_str())).release();
    }
    return found;
  }();
  return objects;
}

bool holds_tensor(PyObject* data, int depth = 0) {
  if (!is_sequence(data)) return is_tensor(data) || is_symbolic_size(data);
  if (depth == kDeepestNesting)
    throw ValueError("Tensor: the data is nested more than {} deep", kDeepestNesting);
  return std::ranges::any_of(items_of(data), [&](PyObject* item) { return holds_tensor(item, depth + 1); });
}

Tensor read_with_numpy(PyObject* data) {
  try {
    return copy_from_numpy(data);
  } catch (const PythonError&) {
    if (!is_sequence(data) || PyErr_ExceptionMatches(PyExc_ValueError) == 0) throw;
    PyErr_Clear();
    throw TypeError("Tensor: the nested sequences differ in length or depth, so they have no one shape");
  }
}

Tensor cast_on_host(const Tensor& x, DType dtype) {
  Lowering lowering{{Operand::of(x)}, {{{dtype, x.shape()}, {}}}};
  const KernelPtr kernel = cpu::cpu_backend().lower(Cast(dtype), lowering);
  Tensor result = Tensor::empty(lowering.outputs[0].type, lowering.outputs[0].strides);
  const std::array addresses{x.bytes(), result.bytes()};
  kernel->run(addresses.data(), nullptr);
  return result;
}

}  // namespace

bool is_dtype(PyObject* object) {
  return std::ranges::find(dtype_objects(), object) != dtype_objects().end();
}

DType to_dtype(PyObject* object) {
  return static_cast<DType>(std::ranges::find(dtype_objects(), object) - dtype_objects().begin());
}

PyObject* wrap(DType dtype) { return Py_NewRef(dtype_objects()[static_cast<std::size_t>(dtype)]); }

bool is_number(PyObject* object) {
  return is_python_number(object) || is_numpy_scalar(object) || is_symbolic_size(object);
}

Number to_number(PyObject* object) {
  if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
  if (PyBool_Check(object)) return object == Py_True;
  if (PyLong_Check(object)) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow == 0) return value;
    return to_number(checked(PyNumber_Float(object)).get());
  }
  if (is_symbolic_size(object)) return to_integer(object);
  const Reference item = checked(PyObject_CallMethod(object, "item", nullptr));
  if (!is_python_number(item.get())) {
    throw TypeError("expected a bool, an int or a float, but got {}", Py_TYPE(object)->tp_name);
  }
  return to_number(item.get());
}

std::int64_t to_integer(PyObject* object) {
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow == 0) return value;
  }
  const Py_ssize_t value = PyNumber_AsSsize_t(object, PyExc_ValueError);
  if (value == -1 && PyErr_Occurred() != nullptr) throw PythonError();
  return value;
}

bool is_ints(PyObject* object) {
  return is_sequence(object) && std::ranges::all_of(items_of(object), PyIndex_Check);
}

Ints to_ints(PyObject* object) {
  const Reference items = checked(PySequence_Tuple(object));
  Ints values;
  for (PyObject* item : items_of(items.get())) values.push_back(to_integer(item));
  return values;
}

PyObject* wrap(const Ints& values) { return wrap(Shape(values)); }

Shape to_shape(PyObject* object) {
  const Reference items = checked(PySequence_Tuple(object));
  Shape shape;
  for (PyObject* item : items_of(items.get())) shape.push_back(to_dim(item));
  return shape;
}

PyObject* wrap(const Shape& shape) {
  Reference tuple = checked(PyTuple_New(std::ssize(shape)));
  for (Py_ssize_t i = 0; i < std::ssize(shape); ++i) PyTuple_SET_ITEM(tuple.get(), i, wrap(shape[i]));
  return tuple.release();
}

bool is_tensors(PyObject* object) {
  return is_sequence(object) && std::ranges::all_of(items_of(object), is_tensor);
}

Tensors to_tensors(PyObject* object) {
  const Reference items = checked(PySequence_Tuple(object));
  Tensors values;
  for (PyObject* item : items_of(items.get())) values.push_back(variable_of(item)->read());
  return values;
}

PyObject* wrap(const Tensors& values) {
  Reference tuple = checked(PyTuple_New(std::ssize(values)));
  for (Py_ssize_t i = 0; i < std::ssize(values); ++i) PyTuple_SET_ITEM(tuple.get(), i, wrap(values[i]));
  return tuple.release();
}

Tensor from_data(PyObject* data, std::optional<DType> dtype) {
  if (is_tensor(data)) {
    const Tensor value = variable_of(data)->read();
    return cast(value, dtype.value_or(value.dtype()));
  }
  if (is_symbolic_size(data)) return size_as_scalar(to_dim(data), dtype.value_or(DType::Int64));
  if (holds_tensor(data)) {
    const Reference items = checked(PySequence_Tuple(data));
    Tensors parts;
    for (PyObject* item : items_of(items.get())) parts.push_back(from_data(item, dtype));
    return stack(parts, 0);
  }
  Tensor value = read_with_numpy(data);
  if (!dtype && value.dtype() == DType::Float64 && (is_sequence(data) || PyFloat_CheckExact(data))) {
    dtype = DType::Float32;
  }
  if (!dtype || value.dtype() == *dtype) return value;
  // Host data is a constant to every trace, in whichever dtype it ends up.
  const Interpreter::Suspend suspend;
  // Python's floats are doubles, which are twice as much to send, and which many GPUs lack.
  const bool stays_on_host = active_device() != nullptr && value.size() > 0 &&
                             !holds_strings(value.dtype()) && !holds_strings(*dtype);
  return stays_on_host ? cast_on_host(value, *dtype) : cast(value, *dtype);
}

}  // namespace ascus::python
