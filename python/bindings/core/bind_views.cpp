#include <algorithm>

#include "bindings.h"
#include "common/numpy.h"
#include "ops/view.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

/// A view op as a function of variables, whose result takes part in writes.
template <class... Settings>
auto viewing(Tensor (*op)(const Tensor&, Settings...)) {
  return [op](const VariablePtr& x, Settings... settings) {
    return Variable::view_of(x, [=](const Tensor& value) { return op(value, settings...); });
  };
}

using Parts = nb::typed<nb::tuple, Tensor, nb::ellipsis>;

/// The results of one op as views. A part is derived alone only after a write: the gradient of
/// all of them together is one concatenation, rather than a sum of padded parts.
template <class Cut>
Parts parts_of(const VariablePtr& x, const Cut& cut) {
  const Tensor whole = x->read();
  const Tensors parts = cut(whole);
  nb::list views;
  // It may hold a size for each part, so a copy for each would take quadratic memory.
  const auto shared_cut = std::make_shared<const Cut>(cut);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    views.append(Variable::view_of(x, [shared_cut, i, first = parts[i]](const Tensor& value) mutable {
      return first ? std::exchange(first, Tensor()) : (*shared_cut)(value)[i];
    }));
  }
  return Parts(nb::tuple(views));
}

/// Integers given one by one, or as one sequence, array or vector.
Shape listed(const nb::args& args) {
  PyObject* first = args.size() == 1 ? PyTuple_GET_ITEM(args.ptr(), 0) : nullptr;
  const bool is_list = first != nullptr && (is_sequence(first) || is_ndarray(first) ||
                                            (is_tensor(first) && type_of(first).rank() == 1));
  return to_shape(is_list ? first : args.ptr());
}

Tensor reverse_axes(const Tensor& x) {
  Axes order = all_axes(x.shape().size());
  std::ranges::reverse(order);
  return transpose(x, order);
}

VariablePtr reshape_method(const VariablePtr& x, const nb::args& shape) {
  return viewing(reshape)(x, listed(shape));
}

VariablePtr permute_method(const VariablePtr& x, const nb::args& axes) {
  return viewing(transpose)(x, listed(axes));
}

VariablePtr transpose_method(const VariablePtr& x, const nb::args& args) {
  if (args.empty() || (args.size() == 1 && args[0].is_none())) return viewing(reverse_axes)(x);
  const Axes axes = listed(args);
  return args.size() == 2 ? viewing(swapaxes)(x, axes[0], axes[1]) : viewing(transpose)(x, axes);
}

VariablePtr slice_box(const VariablePtr& x, const Shape& starts, const Shape& sizes, const Ints& steps) {
  return viewing(slice)(x, Box{starts, sizes, steps});
}

void bind_methods(nb::handle type) {
  def_method(type, "reshape", reshape_method, "shape"_a,
             "The same elements in another shape; one size may be -1.");
  def_method(type, "view", reshape_method, "shape"_a, "Another name for `reshape`.");
  def_method(type, "permute", permute_method, "dims"_a, "The axes in the given order.");
  def_method(type, "transpose", transpose_method, "axes"_a,
             "The axes in the given order. Two integers swap those axes, and none reverse them all.");
  for (const char* name : {"reshape", "view"}) {
    def_method(type, name, viewing(reshape), nb::kw_only(), "shape"_a);
  }
  def_method(type, "permute", viewing(transpose), nb::kw_only(), "dims"_a);
  def_method(type, "transpose", viewing(swapaxes), "dim0"_a, "dim1"_a);
  def_method(type, "unsqueeze", viewing(expand_dims), "dim"_a, "With a new axis of size one.");
}

}  // namespace

void bind_views(nb::module_& module, nb::handle tensor_type) {
  module.def("reshape", viewing(reshape), "x"_a, "shape"_a);
  module.def("expand_dims", viewing(expand_dims), "x"_a, "axis"_a);
  module.def("squeeze", viewing(squeeze), "x"_a, "axes"_a);
  module.def("transpose", viewing(transpose), "x"_a, "permutation"_a);
  module.def("swapaxes", viewing(swapaxes), "x"_a, "a"_a, "b"_a);
  module.def("moveaxis", viewing(moveaxis), "x"_a, "source"_a, "destination"_a);
  module.def("broadcast_to", viewing(broadcast_to), "x"_a, "shape"_a);
  module.def("slice", slice_box, "x"_a, "starts"_a, "sizes"_a, "steps"_a);
  module.def("narrow", viewing(narrow), "x"_a, "axis"_a, "start"_a, "length"_a);
  module.def("flip", viewing(flip), "x"_a, "axes"_a);
  module.def(
      "split",
      [](const VariablePtr& x, const Shape& sizes, std::int64_t axis) {
        return parts_of(x, [=](const Tensor& value) { return split(value, sizes, axis); });
      },
      "x"_a, "sizes"_a, "axis"_a);
  module.def(
      "unstack",
      [](const VariablePtr& x, std::int64_t axis) {
        return parts_of(x, [=](const Tensor& value) { return unstack(value, axis); });
      },
      "x"_a, "axis"_a);
  module.def("identity", viewing(identity), "x"_a);
  module.def("stop_gradient", viewing(stop_gradient), "x"_a);
  bind_methods(tensor_type);
}

}  // namespace ascus::python
