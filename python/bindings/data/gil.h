#pragma once

#include <Python.h>

#include "common/gil.h"

namespace ascus::python {

/// Holds the GIL on any thread. Throws `data::Stopped` once the interpreter is shutting down.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace ascus::python
