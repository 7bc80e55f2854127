#include "common/files.h"

#include <cerrno>

#include "common/errors.h"
#include "io/file.h"

namespace ascus::python {

std::string to_path(PyObject* path) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(path, static_cast<void*>(&bytes)) == 0) throw PythonError();
  return PyBytes_AsString(Reference(bytes).get());
}

void translate_file_error(const std::exception_ptr& error, void* /*payload*/) {
  try {
    std::rethrow_exception(error);
  } catch (const io::FileError& failure) {
    errno = failure.code().value();
    PyErr_SetFromErrnoWithFilename(PyExc_OSError, failure.path.c_str());
  }
}

}  // namespace ascus::python
