#include "common/numpy.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>

#include "common/errors.h"
#include "common/foreign.h"
#include "common/gil.h"
#include "core/error.h"
#include "core/strides.h"

namespace ascus::python {
namespace {

/// The base of an array over a tensor's memory.
struct Loan {
  Tensor tensor;
  std::shared_ptr<void> pin;
};
constexpr const char* kLoanName = "ascus.loan";

/// NumPy's number for each DType; BFloat16 is registered at run time, by ml_dtypes.
constexpr std::array<int, kDTypeCount> kTypeNumbers{NPY_BOOL,    NPY_INT8,      NPY_INT16,      NPY_INT32,
                                                    NPY_INT64,   NPY_UINT8,     NPY_UINT16,     NPY_UINT32,
                                                    NPY_UINT64,  NPY_FLOAT16,   NPY_NOTYPE,     NPY_FLOAT32,
                                                    NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128, NPY_UNICODE};

void load_numpy() {
  if (PyArray_API == nullptr && _import_array() < 0) throw PythonError();
}

PyArrayObject* as_array(const Reference& array) { return reinterpret_cast<PyArrayObject*>(array.get()); }

PyArray_Descr* new_descriptor(DType dtype) {
  if (dtype != DType::BFloat16) return PyArray_DescrFromType(kTypeNumbers[static_cast<std::size_t>(dtype)]);
  const Reference module = checked(PyImport_ImportModule("ml_dtypes"));
  const Reference scalar_type = checked(PyObject_GetAttrString(module.get(), "bfloat16"));
  PyArray_Descr* descriptor = nullptr;
  if (PyArray_DescrConverter(scalar_type.get(), &descriptor) == 0) throw PythonError();
  return descriptor;
}

DType dtype_of(PyArrayObject* array) {
  const int number = PyArray_TYPE(array);
  if (number == NPY_STRING) return DType::String;
  if (number == NPY_LONGLONG) return DType::Int64;
  if (number == NPY_ULONGLONG) return DType::UInt64;
  if (const auto* found = std::ranges::find(kTypeNumbers, number); found != kTypeNumbers.end()) {
    return static_cast<DType>(found - kTypeNumbers.begin());
  }
  const std::string_view name = PyArray_DESCR(array)->typeobj->tp_name;
  if (name.ends_with("bfloat16")) return DType::BFloat16;
  throw TypeError("a tensor holds numbers, bools or strings of one shape, but the data has dtype {}", name);
}

Type type_of(PyArrayObject* array) {
  return {dtype_of(array), Shape(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array))};
}

Tensor copy_strings(PyArrayObject* array, DType dtype) {
  Tensor result = Tensor::empty({dtype, type_of(array).shape});
  for (std::int64_t i = 0; i < result.size(); ++i) {
    Reference item = checked(PyArray_GETITEM(array, PyArray_BYTES(array) + i * PyArray_ITEMSIZE(array)));
    if (PyUnicode_Check(item.get()))
      item = checked(PyUnicode_AsEncodedString(item.get(), "utf-8", "surrogateescape"));
    result.data<std::string>()[i].assign(PyBytes_AS_STRING(item.get()), PyBytes_GET_SIZE(item.get()));
  }
  return result;
}

PyObject* strings_to_numpy(const Tensor& tensor) {
  const bool is_text = tensor.dtype() == DType::String;
  const Reference items = checked(PyList_New(tensor.size()));
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const std::string& item = tensor.data<std::string>()[i];
    PyObject* object = is_text ? PyUnicode_DecodeUTF8(item.data(), std::ssize(item), "surrogateescape")
                               : PyBytes_FromStringAndSize(item.data(), std::ssize(item));
    PyList_SET_ITEM(items.get(), i, checked(object).release());
  }
  const Reference flat = checked(PyArray_FROM_OT(items.get(), is_text ? NPY_UNICODE : NPY_STRING));
  Ints shape = tensor.shape();
  PyArray_Dims dims{shape.data(), static_cast<int>(shape.size())};
  return checked(PyArray_Newshape(as_array(flat), &dims, NPY_CORDER)).release();
}

void release_under_gil(void* object) {
  if (Py_IsInitialized() == 0) return;
  const WithGilAgain gil;
  Py_DECREF(static_cast<PyObject*>(object));
}

}  // namespace

bool is_ndarray(PyObject* object) {
  load_numpy();
  return PyArray_Check(object) != 0;
}

bool is_numpy_scalar(PyObject* object) {
  load_numpy();
  return PyArray_IsScalar(object, Generic) != 0;
}

Tensor copy_from_numpy(PyObject* object) {
  load_numpy();
  const Reference array = checked(PyArray_FROM_OF(object, NPY_ARRAY_IN_ARRAY | NPY_ARRAY_NOTSWAPPED));
  Type type = type_of(as_array(array));
  if (type.dtype == DType::String) return copy_strings(as_array(array), DType::String);
  return Tensor::copy_of(PyArray_DATA(as_array(array)), std::move(type));
}

Tensor column_from_numpy(PyObject* object) {
  if (!is_ndarray(object) || PyArray_TYPE(reinterpret_cast<PyArrayObject*>(object)) != NPY_STRING) {
    return copy_from_numpy(object);
  }
  const Reference array = checked(PyArray_FROM_OF(object, NPY_ARRAY_IN_ARRAY));
  Tensor result = copy_strings(as_array(array), DType::Bytes);
  // NumPy pads strings with zeros, and so drops all that trail. An empty one takes a byte too.
  const std::int64_t width = PyArray_ITEMSIZE(as_array(array));
  if (result.size() == 1 && width > 1) result.data<std::string>()->resize(width);
  return result;
}

Tensor share_from_numpy(PyObject* object) {
  if (!is_ndarray(object)) throw TypeError("expected a NumPy array, but got {}", Py_TYPE(object)->tp_name);
  auto* array = reinterpret_cast<PyArrayObject*>(object);
  Type type = type_of(array);
  if (type.dtype == DType::String || !PyArray_ISBEHAVED(array) || PyArray_SIZE(array) == 0) {
    return copy_from_numpy(object);
  }
  const std::int64_t item = itemsize(type.dtype);
  Strides strides;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_STRIDE(array, axis) % item != 0) return copy_from_numpy(object);
    strides.push_back(PyArray_STRIDE(array, axis) / item);
  }
  return over_foreign_memory(PyArray_DATA(array), std::move(type), std::move(strides),
                             std::shared_ptr<void>(Py_NewRef(object), release_under_gil));
}

PyObject* to_numpy(const Tensor& tensor) {
  load_numpy();
  if (holds_strings(tensor.dtype())) return strings_to_numpy(tensor.packed());
  const Tensor lent = repeats_elements(tensor.shape(), tensor.strides()) ? tensor.packed() : tensor;
  const Loan loan{lent, lent.storage()->lend()};
  Strides byte_strides = lent.strides();
  for (std::int64_t& stride : byte_strides) stride *= itemsize(lent.dtype());
  Reference array = checked(PyArray_NewFromDescr(
      &PyArray_Type, new_descriptor(lent.dtype()), static_cast<int>(lent.rank()), Ints(lent.shape()).data(),
      byte_strides.data(), lent.bytes(), NPY_ARRAY_WRITEABLE, nullptr));
  Reference owner = checked(PyCapsule_New(new Loan(loan), kLoanName, [](PyObject* capsule) {
    delete static_cast<Loan*>(PyCapsule_GetPointer(capsule, kLoanName));
  }));
  if (PyArray_SetBaseObject(as_array(array), owner.release()) < 0) throw PythonError();
  return array.release();
}

Tensor reclaim_from_numpy(PyObject* object) {
  PyObject* const base =
      is_ndarray(object) ? PyArray_BASE(reinterpret_cast<PyArrayObject*>(object)) : nullptr;
  if (PyCapsule_IsValid(base, kLoanName) == 0) return copy_from_numpy(object);
  return static_cast<Loan*>(PyCapsule_GetPointer(base, kLoanName))->tensor;
}

}  // namespace ascus::python
