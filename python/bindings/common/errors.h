#pragma once

#include <Python.h>

#include <exception>
#include <memory>

namespace ascus::python {

/// Unwinds to the nearest binding, while Python's error indicator holds the exception itself.
struct PythonError : std::exception {
  const char* what() const noexcept override { return "a Python exception is pending"; }
};

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
/// An owned reference, for code below nanobind.
using Reference = std::unique_ptr<PyObject, Release>;

/// Takes the new reference that a C API call returned, or throws if the call failed.
inline Reference checked(PyObject* object) {
  if (object == nullptr) throw PythonError();
  return Reference(object);
}

/// Runs Python's signal handlers, with or without the GIL, and throws PythonError if one raises.
void check_signals();

/// Sets Python's error indicator from an `Error` or `PythonError`, and rethrows anything else.
/// Each module passes it to `nanobind::register_exception_translator`.
void translate_error(const std::exception_ptr& error, void* payload = nullptr);

}  // namespace ascus::python
