#pragma once

#include <Python.h>
#include <unistd.h>

#include <exception>
#include <utility>

// The GIL, for threads that may outlive the interpreter. nanobind's guards abort the process on those.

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

/// The same for a nanobind callable, whose exceptions pass. It is for code that may run for long.
template <class Callable, class... Args>
auto call_python(const Callable& callable, Args&&... args) {
  try {
    return callable(std::forward<Args>(args)...);
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    while (true) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { exit_safely(PyEval_RestoreThread, thread_); }

 private:
  PyThreadState* thread_;
};

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil released;
  return work();
}

/// Holds the GIL on a thread that may have let go of it.
class WithGilAgain {
 public:
  WithGilAgain() {
    // Only the thread that is shutting Python down may go on, and that has the GIL.
    while (Py_IsInitialized() == 0 && (PyGILState_GetThisThreadState() == nullptr || PyGILState_Check() == 0))
      pause();
    state_ = exit_safely(PyGILState_Ensure);
  }
  WithGilAgain(const WithGilAgain&) = delete;
  WithGilAgain& operator=(const WithGilAgain&) = delete;
  ~WithGilAgain() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace ascus::python
