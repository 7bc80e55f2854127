#pragma once

#include <Python.h>

#include <exception>
#include <memory>
#include <optional>

#include "data/origin.h"
#include "data/row.h"

namespace ascus::python {

/// A `_planner.Callback`, as any thread can call it.
///
/// The reference is weak: the Python iterator owns its callbacks and their exceptions, so the garbage
/// collector sees every cycle through them, and no thread of ours keeps a pipeline alive.
class Callback {
 public:
  explicit Callback(PyObject* callable);

  /// Passes the columns as NumPy arrays. The callable returns a tuple of arrays, None, or a `Failure`, which
  /// is thrown. Throws `data::Stopped` if the callable is gone.
  std::optional<data::Row> operator()(const data::Row& arguments) const;

 private:
  std::shared_ptr<PyObject> weak_;
};

/// An exception from a callback, on its way to the consumer's thread.
class CallbackFailed : public data::ForeignError {
 public:
  explicit CallbackFailed(PyObject* failure) : failure_(failure) {}
  const char* what() const noexcept override { return "a Python callback of the dataset pipeline failed"; }

  /// Throws PythonError, with the user's exception pending on the calling thread.
  void raise() const { ask(false); }
  /// The bytes of its message, for an error that is tolerated. Throws again if it is one that ends the
  /// program.
  data::Row excuse() const { return ask(true).value(); }

 private:
  std::optional<data::Row> ask(bool is_tolerated) const {
    return failure_({Tensor::copy_of(path.data(), {DType::UInt8, {std::ssize(path)}}),
                     Tensor::scalar(is_tolerated, DType::Bool)});
  }

  Callback failure_;
};

/// Copies of the arrays in a tuple: a source may reuse its buffers, and a transform may write to its input.
/// A dict becomes a Pickle scalar.
data::Row row_from_arrays(PyObject* arrays);
/// A new reference to a tuple of arrays over the row's memory, with a dict for each Pickle column.
PyObject* arrays_from_row(const data::Row& row);

}  // namespace ascus::python
