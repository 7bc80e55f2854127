#include "data/gil.h"

#include "data/dataset.h"

namespace ascus::python {
namespace {

/// Makes one of our threads a Python thread for the rest of its life. Otherwise each callback would build a
/// thread state anew, which is slow and forgets what the user keeps in `threading.local`.
class ThreadState {
 public:
  ThreadState() : state_(exit_safely(PyGILState_Ensure)), thread_(PyEval_SaveThread()) {}
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;
  ~ThreadState() {
    if (Py_IsInitialized() == 0) return;
    exit_safely(PyEval_RestoreThread, thread_);
    exit_safely(PyGILState_Release, state_);
  }

 private:
  PyGILState_STATE state_;
  PyThreadState* thread_;
};

PyGILState_STATE acquire() {
  if (Py_IsInitialized() == 0) throw data::Stopped();
  if (PyGILState_GetThisThreadState() == nullptr) {
    thread_local const ThreadState adopted;
  }
  return exit_safely(PyGILState_Ensure);
}

}  // namespace

WithGil::WithGil() : state_(acquire()) {}

}  // namespace ascus::python
