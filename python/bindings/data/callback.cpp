#include "data/callback.h"

#include "common/errors.h"
#include "common/numpy.h"
#include "core/error.h"
#include "data/dataset.h"
#include "data/fork_gate.h"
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

/// Calls a function of `_columns`. Its exception must not stay pending on one of our threads, so it gives
/// a message instead.
UserObject convert_dicts(const char* function, PyObject* argument) {
  const Reference module = checked(exit_safely(PyImport_ImportModule, "ascus.dataset._columns"));
  const Reference callable = checked(PyObject_GetAttrString(module.get(), function));
  UserObject result = call(callable.get(), checked(PyTuple_Pack(1, argument)).get());
  if (PyUnicode_Check(result.get())) throw RuntimeError("{}", PyUnicode_AsUTF8(result.get()));
  return result;
}

Tensor pickled(PyObject* dict) {
  const UserObject bytes = convert_dicts("pickled", dict);
  Tensor column = Tensor::empty({DType::Pickle, {}});
  column.data<std::string>()->assign(PyBytes_AS_STRING(bytes.get()), PyBytes_GET_SIZE(bytes.get()));
  return column;
}

/// A column with axes is a batch of dicts. Pickles end in a full stop, so NumPy's padding takes nothing.
PyObject* unpickled(const Tensor& column) {
  const Tensor bytes =
      Tensor::over(column.storage(), {DType::Bytes, column.shape()}, column.strides(), column.offset());
  return convert_dicts("unpickled", Reference(to_numpy(bytes)).get()).release();
}

}  // namespace

Callback::Callback(PyObject* callable)
    : weak_(checked(PyWeakref_NewRef(callable, nullptr)).release(), release_on_any_thread) {}

std::optional<data::Row> Callback::operator()(const data::Row& arguments) const {
  const data::InCallback running(PyGILState_Check() == 0);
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
  for (Py_ssize_t i = 0; i < PyTuple_Size(arrays); ++i) {
    PyObject* const item = PyTuple_GetItem(arrays, i);
    row.push_back(PyDict_Check(item) ? pickled(item) : column_from_numpy(item));
  }
  return row;
}

PyObject* arrays_from_row(const data::Row& row) {
  Reference arrays = checked(PyTuple_New(std::ssize(row)));
  for (Py_ssize_t i = 0; i < std::ssize(row); ++i)
    PyTuple_SetItem(arrays.get(), i, row[i].dtype() == DType::Pickle ? unpickled(row[i]) : to_numpy(row[i]));
  return arrays.release();
}

}  // namespace ascus::python
