#include "common/errors.h"

#include <cstring>

#include "common/gil.h"
#include "core/error.h"

namespace ascus::python {
namespace {

PyObject* exception_type(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Value:
      return PyExc_ValueError;
    case ErrorKind::Type:
      return PyExc_TypeError;
    case ErrorKind::Index:
      return PyExc_IndexError;
    case ErrorKind::Memory:
      return PyExc_MemoryError;
    case ErrorKind::OS:
      return PyExc_OSError;
    case ErrorKind::NotImplemented:
      return PyExc_NotImplementedError;
    case ErrorKind::Runtime:
      break;
  }
  return PyExc_RuntimeError;
}

}  // namespace

void check_signals() {
  const WithGilAgain gil;
  if (PyErr_CheckSignals() < 0) throw PythonError();
}

void translate_error(const std::exception_ptr& error, void* /*payload*/) {
  try {
    std::rethrow_exception(error);
  } catch (const PythonError&) {
    if (PyErr_Occurred() == nullptr) PyErr_SetString(PyExc_RuntimeError, "a Python exception was lost");
  } catch (const Error& ours) {
    // Messages quote file names and file contents, which need not be UTF-8.
    const auto length = static_cast<Py_ssize_t>(std::strlen(ours.what()));
    const Reference message(PyUnicode_DecodeUTF8(ours.what(), length, "backslashreplace"));
    if (message) PyErr_SetObject(exception_type(ours.kind()), message.get());
  }
}

}  // namespace ascus::python
