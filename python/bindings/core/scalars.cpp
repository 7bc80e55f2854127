#include "scalars.h"

#include "common/errors.h"
#include "core/element.h"
#include "core/interpreter.h"
#include "guarded.h"
#include "slots.h"
#include "tensor_object.h"

namespace ascus::python {
namespace {

PyObject* to_python(const Tensor& x) {
  if (x.dtype() == DType::String) {
    const std::string& item = *x.data<std::string>();
    return PyUnicode_DecodeUTF8(item.data(), std::ssize(item), "surrogateescape");
  }
  return visit_numeric(x.dtype(), [&]<class T>() {
    const T item = *x.data<T>();
    if constexpr (std::is_same_v<T, bool>) {
      return PyBool_FromLong(item);
    } else if constexpr (std::is_unsigned_v<T>) {
      return PyLong_FromUnsignedLongLong(item);
    } else if constexpr (std::is_integral_v<T>) {
      return PyLong_FromLongLong(item);
    } else if constexpr (kIsComplex<T>) {
      return PyComplex_FromDoubles(item.real(), item.imag());
    } else {
      return PyFloat_FromDouble(convert_element<double>(item));
    }
  });
}

int as_bool(PyObject* self) {
  return guarded([&] { return PyObject_IsTrue(Reference(only_element(self, "bool")).get()); });
}

PyObject* as_int(PyObject* self) {
  return guarded([&] { return PyNumber_Long(Reference(only_element(self, "int")).get()); });
}

PyObject* as_float(PyObject* self) {
  return guarded([&] { return PyNumber_Float(Reference(only_element(self, "float")).get()); });
}

PyObject* as_index(PyObject* self) {
  return guarded([&] {
    // A TypeError is how Python and NumPy learn to try an object as something other than an integer.
    const Type& type = type_of(self);
    if (type.dtype > DType::UInt64 || element_count(type.shape) != 1) {
      throw TypeError("only an integer tensor of one element can stand for an int, but this is {}", type);
    }
    return PyNumber_Long(Reference(only_element(self, "index")).get());
  });
}

}  // namespace

PyObject* only_element(PyObject* tensor, std::string_view op) {
  const Tensor x = variable_of(tensor)->read();
  if (x.size() != 1) {
    throw ValueError("{}: the tensor must have exactly one element, but {} has {}", op, x.type(), x.size());
  }
  require_concrete(x, op);
  return checked(to_python(x)).release();
}

Slots scalar_slots() {
  return {slot(Py_nb_bool, as_bool), slot(Py_nb_int, as_int), slot(Py_nb_float, as_float),
          slot(Py_nb_index, as_index)};
}

}  // namespace ascus::python
