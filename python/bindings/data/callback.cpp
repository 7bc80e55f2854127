#include "data/callback.h"

#include "common/errors.h"
#include "common/numpy.h"
#include "data/dataset.h"
#include "data/gil.h"

namespace ascus::python {
namespace {

void release_on_any_thread(PyObject* object) {
  if (Py_IsInitialized() == 0) return;
  const PyGILState_STATE state = exit_safely(PyGILState_Ensure);
  Py_DECREF(object);
  PyGILState_Release(state);
}

/// Dropping an object may run a finaliser of the user's.
struct ReleaseSafely {
  void operator()(PyObject* object) const { exit_safely(Py_DecRef, object); }
};
using UserObject = std::unique_ptr<PyObject, ReleaseSafely>;

UserObject call(PyObject* callable, PyObject* arguments) {
  return UserObject(checked(exit_safely(PyObject_CallObject, callable, arguments)).release());
}

}  // namespace

Callback::Callback(PyObject* callable)
    : weak_(checked(PyWeakref_NewRef(callable, nullptr)).release(), release_on_any_thread) {}

std::optional<data::Row> Callback::operator()(const data::Row& arguments) const {
  const WithGil gil;
  const UserObject callable = call(weak_.get(), nullptr);
  if (callable.get() == Py_None) throw data::Stopped();
  const UserObject result = call(callable.get(), Reference(arrays_from_row(arguments)).get());
  if (result.get() == Py_None) return std::nullopt;
  if (PyTuple_Check(result.get()) == 0) throw CallbackFailed(result.get());
  return row_from_arrays(result.get());
}

data::Row row_from_arrays(PyObject* arrays) {
  data::Row row;
  for (Py_ssize_t i = 0; i < PyTuple_Size(arrays); ++i)
    row.push_back(column_from_numpy(PyTuple_GetItem(arrays, i)));
  return row;
}

PyObject* arrays_from_row(const data::Row& row) {
  Reference arrays = checked(PyTuple_New(std::ssize(row)));
  for (Py_ssize_t i = 0; i < std::ssize(row); ++i) PyTuple_SetItem(arrays.get(), i, to_numpy(row[i]));
  return arrays.release();
}

}  // namespace ascus::python
