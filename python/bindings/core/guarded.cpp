#include "guarded.h"

#include <nanobind/nanobind.h>

#include <new>

#include "common/errors.h"

namespace ascus::python {

void raise_in_python() noexcept {
  try {
    translate_error(std::current_exception());
  } catch (nanobind::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace ascus::python
