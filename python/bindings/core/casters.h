#pragma once

#include <nanobind/nanobind.h>

#include "common/numpy.h"
#include "conversions.h"
#include "core/error.h"
#include "guarded.h"
#include "sizes.h"
#include "tensor_object.h"

// How nanobind passes Tensor, VariablePtr, Tensors, DType, Ints and Number.

namespace ascus::python {

/// An argument that is a tensor, or None for an absent one.
struct MaybeTensor : Tensor {};

/// An argument that is a tensor or a weakly typed number; see operators.h.
struct WeakOperand {
  PyObject* object;
};

/// Reading a tensor can throw, and nanobind's first step must not. So that step only looks at the
/// object's type, and the value is made when the function is called. For the same reason these types do
/// not belong in nanobind's standard containers.
template <class T, bool (*Accepts)(PyObject*), auto Convert>
struct LateCaster {
  using Value = T;
  template <class>
  using Cast = T;

  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(nanobind::handle object, std::uint32_t /*flags*/,
                   nanobind::detail::cleanup_list* /*cleanup*/) noexcept {
    source = object.ptr();
    return Accepts(source);
  }
  explicit operator T() const { return Convert(source); }

  static nanobind::handle from_cpp(T value, nanobind::rv_policy /*policy*/,
                                   nanobind::detail::cleanup_list* /*cleanup*/) noexcept {
    return guarded([&] { return wrap(std::move(value)); });
  }

  PyObject* source = nullptr;
};

/// An array in a tensor's place is so common a slip that it is let in, to be told the remedy.
inline bool is_tensor_or_array(PyObject* object) { return is_tensor(object) || is_ndarray(object); }
inline const VariablePtr& to_variable(PyObject* object) {
  if (!is_tensor(object)) throw TypeError("expected a Tensor, but got a NumPy array. Pass Tensor(array).");
  return variable_of(object);
}
inline Tensor to_tensor(PyObject* object) { return to_variable(object)->read(); }

inline bool is_maybe_tensor(PyObject* object) { return object == Py_None || is_tensor_or_array(object); }
inline MaybeTensor to_maybe_tensor(PyObject* object) {
  return {object == Py_None ? Tensor() : to_tensor(object)};
}

/// Every object passes, so that the error can come from the function that knows the other operand.
inline bool is_operand(PyObject* /*object*/) { return true; }
inline WeakOperand to_operand(PyObject* object) { return {object}; }

}  // namespace ascus::python

namespace nanobind::detail {

namespace ours = ascus::python;

template <>
struct type_caster<ascus::Tensor>
    : ours::LateCaster<ascus::Tensor, ours::is_tensor_or_array, ours::to_tensor> {
  static constexpr auto Name = const_name("ascus._tensor.Tensor");
};

template <>
struct type_caster<ascus::VariablePtr>
    : ours::LateCaster<ascus::VariablePtr, ours::is_tensor_or_array, ours::to_variable> {
  static constexpr auto Name = const_name("ascus._tensor.Tensor");
};

template <>
struct type_caster<ascus::Tensors> : ours::LateCaster<ascus::Tensors, ours::is_tensors, ours::to_tensors> {
  static constexpr auto Name =
      io_name("collections.abc.Sequence[ascus._tensor.Tensor]", "tuple[ascus._tensor.Tensor, ...]");
};

template <>
struct type_caster<ascus::DType> : ours::LateCaster<ascus::DType, ours::is_dtype, ours::to_dtype> {
  static constexpr auto Name = const_name("ascus.dtype.Type");
};

template <>
struct type_caster<ascus::Ints> : ours::LateCaster<ascus::Ints, ours::is_ints, ours::to_ints> {
  static constexpr auto Name = io_name("collections.abc.Sequence[int]", "tuple[int, ...]");
};

template <>
struct type_caster<ascus::Shape> : ours::LateCaster<ascus::Shape, ours::is_ints, ours::to_shape> {
  static constexpr auto Name = io_name("collections.abc.Sequence[int]", "tuple[int, ...]");
};

template <>
struct type_caster<ascus::Dim> : ours::LateCaster<ascus::Dim, ours::is_dim, ours::to_dim> {
  static constexpr auto Name = const_name("int");
};

template <>
struct type_caster<ascus::Number> : ours::LateCaster<ascus::Number, ours::is_number, ours::to_number> {
  static constexpr auto Name = const_name("float");
};

/// Its argument needs `.none()`, which also adds None to the name.
template <>
struct type_caster<ours::MaybeTensor>
    : ours::LateCaster<ours::MaybeTensor, ours::is_maybe_tensor, ours::to_maybe_tensor> {
  static constexpr auto Name = const_name("ascus._tensor.Tensor");
};

template <>
struct type_caster<ours::WeakOperand>
    : ours::LateCaster<ours::WeakOperand, ours::is_operand, ours::to_operand> {
  static constexpr auto Name = const_name("ascus._tensor.Tensor | float");
};

}  // namespace nanobind::detail
