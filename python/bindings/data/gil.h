#pragma once

#include <Python.h>
#include <unistd.h>

// The GIL, for threads that may outlive the interpreter.

namespace ascus::python {

/// Calls a C API function that may take the GIL or run Python code.
///
/// While it shuts down, Python before 3.14 ends any other thread that wants the GIL with `pthread_exit`.
/// Unwinding our frames from there would drop references without the GIL, and abort in the first
/// `catch (...)`. So the thread sleeps instead, until the process ends.
template <class Function, class... Args>
auto exit_safely(Function function, Args... args) {
  try {
    return function(args...);
  } catch (...) {
    while (true) pause();
  }
}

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

class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { exit_safely(PyEval_RestoreThread, thread_); }

 private:
  PyThreadState* thread_;
};

}  // namespace ascus::python
