#include "bindings.h"
#include "common/gil.h"
#include "common/numpy.h"
#include "core/backend.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "scalars.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

/// Methods take the object itself where they must not fill a lazy tensor.
PyObject* tensor_object(nb::handle self) {
  if (!is_tensor(self.ptr())) throw TypeError("expected a tensor, but got {}", Py_TYPE(self.ptr())->tp_name);
  return self.ptr();
}

/// Other threads, such as a dataset's, go on while this one waits for the device.
Tensor fetched(const Tensor& x) {
  const WithoutGil released;
  return copy_to_host(x);
}

void bind_host_access(nb::handle type) {
  def_method(
      type, "asnumpy",
      [](const Tensor& x) {
        require_concrete(x, "asnumpy");
        return nb::steal(to_numpy(active_device() != nullptr ? fetched(x) : x));
      },
      nb::sig("def asnumpy(self) -> numpy.typing.NDArray[typing.Any]"),
      "The elements as a NumPy array that shares their memory; on a GPU, a copy.");
  // A row-major array that later writes to the tensor leave alone.
  def_method(
      type, "_copy_to_numpy",
      [](const Tensor& x) {
        require_concrete(x, "asnumpy");
        return nb::steal(to_numpy(copy_to_host(x)));
      },
      nb::sig("def _copy_to_numpy(self) -> numpy.typing.NDArray[typing.Any]"));
  def_method(
      type, "item", [](nb::handle self) { return nb::steal(only_element(tensor_object(self), "item")); },
      nb::sig("def item(self) -> typing.Any"), "The only element, as a Python number.");
  def_method(type, "_element_strides", [](const Tensor& x) {
    require_concrete(x, "stride");
    return x.strides();
  });
  def_method(type, "_is_concrete", [](const Tensor& x) { return x.is_concrete(); });
}

void bind_construction(nb::handle type) {
  def_method(
      type, "_become_data",
      [](nb::handle self, nb::handle data, nb::handle dtype) {
        std::optional<DType> wanted;
        if (!dtype.is_none()) wanted = nb::cast<DType>(dtype);
        reset(tensor_object(self), std::make_shared<Variable>(from_data(data.ptr(), wanted)));
      },
      "data"_a, "dtype"_a.none());
  def_method(
      type, "_become_alias",
      [](nb::handle self, nb::handle other) {
        if (PyObject* fill = pending_fill(tensor_object(other))) {
          reset(tensor_object(self), std::make_shared<Variable>(Tensor::placeholder(type_of(other.ptr()))),
                fill);
        } else {
          const VariablePtr& source = variable_of(other.ptr());
          reset(tensor_object(self), alias_of(source));
        }
      },
      "other"_a);
  def_method(
      type, "_become_placeholder",
      [](nb::handle self, const Shape& shape, DType dtype, nb::handle fill) {
        if (!fill.is_none()) byte_count({dtype, shape});  // Refuses a size that could never be filled.
        reset(tensor_object(self), std::make_shared<Variable>(Tensor::placeholder({dtype, shape})),
              fill.is_none() ? nullptr : fill.ptr());
      },
      "shape"_a, "dtype"_a, "fill"_a.none());
  def_method(type, "_is_lazy", [](nb::handle self) { return pending_fill(tensor_object(self)) != nullptr; });
  // Unlike `_become_placeholder`, it keeps the variable, which compiled functions may hold.
  def_method(
      type, "_swap_fill",
      [](nb::handle self, nb::handle fill) {
        PyObject* const pending = pending_fill(tensor_object(self));
        nb::object before = pending != nullptr ? nb::borrow(pending) : nb::none();
        reset(self.ptr(), unfilled_variable_of(self.ptr()), fill.is_none() ? nullptr : fill.ptr());
        return before;
      },
      "fill"_a.none(), nb::sig("def _swap_fill(self, fill: typing.Any) -> typing.Any"));
}

void replace(nb::handle self, Tensor value) {
  // Elements that nobody will see are not worth generating, but a trace may have to restore them.
  if (pending_fill(tensor_object(self)) != nullptr && Interpreter::top() == nullptr) {
    const VariablePtr variable = unfilled_variable_of(self.ptr());
    variable->rebind(std::move(value));
    reset(self.ptr(), variable);
  } else {
    variable_of(self.ptr())->replace(std::move(value));
  }
}

/// State is written in its own right, so it stops being a view of whatever it was made from.
void mark_as_state(nb::handle self) {
  const VariablePtr& current = unfilled_variable_of(tensor_object(self));
  if (current->is_state()) return;
  PyObject* fill = pending_fill(self.ptr());
  auto state = std::make_shared<Variable>(fill != nullptr ? current->peek() : current->read());
  state->mark_as_state();
  reset(self.ptr(), std::move(state), fill);
}

}  // namespace

void bind_tensor(nb::handle type) {
  bind_host_access(type);
  bind_construction(type);
  def_method(type, "_write", [](const VariablePtr& x, const Tensor& value) { x->write(value); }, "value"_a);
  def_method(type, "_replace", replace, "value"_a);
  def_method(type, "_mark_as_state", mark_as_state);
  def_method(type, "_is_state",
             [](nb::handle self) { return unfilled_variable_of(tensor_object(self))->is_state(); });
}

}  // namespace ascus::python
