#pragma once

#include <Python.h>

#include <exception>
#include <string>

namespace ascus::python {

/// The bytes of a str, bytes or PathLike.
std::string to_path(PyObject* path);

/// For an io::FileError, raises the OSError subclass that goes with its number, such as FileNotFoundError.
void translate_file_error(const std::exception_ptr& error, void* payload = nullptr);

}  // namespace ascus::python
