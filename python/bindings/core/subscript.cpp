#include "subscript.h"

#include <algorithm>
#include <span>

#include "common/errors.h"
#include "common/numpy.h"
#include "conversions.h"
#include "core/error.h"
#include "sizes.h"
#include "tensor_object.h"

namespace ascus::python {
namespace {

/// One item between the commas of a subscript.
struct Item {
  enum class Kind : std::uint8_t { Integer, Positions, Mask, Slice, NewAxis, Ellipsis };

  Kind kind;
  PyObject* object;
  Tensor index;

  /// Beside positions or masks, NumPy counts integers too when it places the picked axes.
  bool picks() const { return kind <= Kind::Mask; }

  std::int64_t axes_used() const {
    if (kind == Kind::Mask) return index.rank();
    return kind == Kind::NewAxis || kind == Kind::Ellipsis ? 0 : 1;
  }
};
using Items = SmallVector<Item, 6>;

Item classify(PyObject* object) {
  using enum Item::Kind;
  if (PySlice_Check(object)) return {Slice, object};
  if (PyLong_Check(object) && !PyBool_Check(object)) return {Integer, object};
  if (object == Py_None) return {NewAxis, object};
  if (object == Py_Ellipsis) return {Ellipsis, object};
  if (is_tensor(object) || is_sequence(object) || is_ndarray(object) || is_number(object) ||
      PyRange_Check(object)) {
    Tensor index = from_data(object);
    if (index.dtype() == DType::Bool) return {Mask, object, std::move(index)};
    if (is_integer(index.dtype())) return {is_number(object) ? Integer : Positions, object, std::move(index)};
    if (is_sequence(object) && index.size() == 0) return {Positions, object, from_data(object, DType::Int64)};
    throw IndexError("an index must hold integers or bools, but this one is {}", index.type());
  }
  if (PyIndex_Check(object) != 0) return {Integer, object};
  throw IndexError(
      "a tensor takes integers, slices, None, ..., bools, lists, arrays and tensors as indices, but got {}",
      Py_TYPE(object)->tp_name);
}

/// As in MindSpore, a list of anything but numbers is a tuple, where the tensor has enough axes for that.
bool stands_for_tuple(PyObject* list, std::int64_t rank) {
  const std::span items(PySequence_Fast_ITEMS(list), PyList_GET_SIZE(list));
  const auto is_basic = [](PyObject* item) {
    return PySlice_Check(item) || item == Py_None || item == Py_Ellipsis;
  };
  const auto is_scalar = [](PyObject* item) {
    return is_number(item) || (is_tensor(item) && stands_for_number(item));
  };
  return std::ranges::any_of(items, is_basic) ||
         (std::ssize(items) <= rank && !std::ranges::all_of(items, is_scalar));
}

Items items_of(PyObject* key) {
  if (!PyTuple_Check(key)) return {classify(key)};
  Items items;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(key); ++i) items.push_back(classify(PyTuple_GET_ITEM(key, i)));
  return items;
}

/// How many axes the items leave for an ellipsis, or for the end.
std::int64_t spare_axes(const Items& items, const Shape& shape) {
  if (std::ranges::count(items, Item::Kind::Ellipsis, &Item::kind) > 1) {
    throw IndexError("an index can have only one ellipsis");
  }
  std::int64_t used = 0;
  for (const Item& item : items) used += item.axes_used();
  if (used > std::ssize(shape))
    throw IndexError("too many indices: {} for a tensor of shape {}", used, shape);
  return std::ssize(shape) - used;
}

Dim to_position(PyObject* integer, PyObject* on_overflow) {
  if (is_symbolic_size(integer) || is_traced_integer(integer)) return to_dim(integer);
  const Py_ssize_t position = PyNumber_AsSsize_t(integer, on_overflow);
  if (position == -1 && PyErr_Occurred() != nullptr) throw PythonError();
  return position;
}

void choose_integer(Box& box, std::size_t axis, PyObject* integer) {
  const Dim position = to_position(integer, PyExc_IndexError);
  const Dim size = box.sizes[axis];
  if (position < -size || position >= size) {
    throw IndexError("index {} is out of bounds for axis {}, of size {}", position, axis, size);
  }
  box.starts[axis] = position < 0 ? position + size : position;
  box.sizes[axis] = 1;
}

/// Python's rules for a slice, on sizes that may be symbolic.
void choose_slice(Box& box, std::size_t axis, PyObject* object) {
  const auto& slice = *reinterpret_cast<PySliceObject*>(object);
  const std::int64_t step = slice.step == Py_None ? Dim(1) : to_position(slice.step, nullptr);
  if (step == 0) throw ValueError("slice step cannot be zero");
  const Dim length = box.sizes[axis];
  const Dim lowest = step < 0 ? -1 : 0;
  const Dim highest = length + lowest;
  const auto bound = [&](PyObject* given, Dim otherwise) {
    if (given == Py_None) return otherwise;
    const Dim position = to_position(given, nullptr);
    return position < 0 ? std::max(position + length, lowest) : std::min(position, highest);
  };
  const Dim start = bound(slice.start, step < 0 ? highest : lowest);
  const Dim stop = bound(slice.stop, step < 0 ? lowest : highest);
  const Dim span = step < 0 ? start - stop : stop - start;
  const bool is_empty = span <= 0;
  const Dim size = is_empty || std::abs(step) == 1 ? std::max<Dim>(span, 0) : (span - 1) / std::abs(step) + 1;
  box.sizes[axis] = size;
  box.starts[axis] = is_empty ? Dim(0) : start;
  box.steps[axis] = step != 1 && (size.is_symbolic() || size > 1) ? step : 1;
}

}  // namespace

Tensor BasicIndex::operator()(const Tensor& x) const {
  const Tensor part = covers(x.shape()) ? x : slice(x, box);
  return part.shape() == shape ? part : reshape(part, shape);
}

Subscript::Subscript(PyObject* key, const Shape& shape) : basic{Box::whole(shape), {}} {
  Reference tuple;
  if (PyList_Check(key) && stands_for_tuple(key, std::ssize(shape))) tuple = checked(PyList_AsTuple(key));
  const Items items = items_of(tuple ? tuple.get() : key);
  const std::int64_t spare = spare_axes(items, shape);
  std::size_t axis = 0;
  int runs_of_picks = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    const std::int64_t here = std::ssize(basic.shape);
    if (item.picks() && (i == 0 || !items[i - 1].picks())) result_axis = ++runs_of_picks == 1 ? here : 0;
    const Shape covered =
        shape.slice(axis, axis + (item.kind == Item::Kind::Ellipsis ? spare : item.axes_used()));
    switch (item.kind) {
      case Item::Kind::Integer:
        choose_integer(basic.box, axis, item.object);
        break;
      case Item::Kind::Slice:
        choose_slice(basic.box, axis, item.object);
        basic.shape.push_back(basic.box.sizes[axis]);
        break;
      case Item::Kind::NewAxis:
        basic.shape.push_back(1);
        break;
      case Item::Kind::Ellipsis:
        basic.shape.append(covered);
        break;
      case Item::Kind::Mask:
        if (item.index.shape() != covered) {
          throw IndexError("a mask of shape {} does not fit a tensor of shape {} at axis {}",
                           item.index.shape(), shape, axis);
        }
        [[fallthrough]];
      case Item::Kind::Positions:
        picks.push_back({item.index, here});
        basic.shape.push_back(element_count(covered));
        break;
    }
    axis += covered.size();
  }
  basic.shape.append(shape.slice(axis, shape.size()));
}

}  // namespace ascus::python
