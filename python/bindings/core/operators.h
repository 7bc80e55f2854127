#pragma once

#include <Python.h>

#include <cstdint>
#include <utility>

#include "core/tensor.h"

// What the operands of a binary function may be, and which dtype a number takes beside a tensor.

namespace ascus::python {

enum class Scalars : std::uint8_t {
  Wrap,      ///< A number takes the tensor's dtype where `weak_type` says so; integers wrap.
  Fraction,  ///< The result is floating, so an int never passes through a narrow integer type.
  Exact,     ///< An int that the tensor's integer dtype cannot hold widens the comparison.
};

/// Two operands as tensors. Either may be a number; beside a tensor, a list or tuple takes its dtype.
std::pair<Tensor, Tensor> to_operands(PyObject* left, PyObject* right, const char* op, Scalars scalars);

struct BinaryFunction {
  const char* name;
  Tensor (*function)(const Tensor&, const Tensor&);
  Scalars scalars = Scalars::Wrap;

  Tensor operator()(PyObject* left, PyObject* right) const {
    const auto [a, b] = to_operands(left, right, name, scalars);
    return function(a, b);
  }
};

/// Every elementwise function of two operands except `power`.
std::span<const BinaryFunction> binary_functions();

/// Lets the engine see an exponent that is a number.
Tensor power_of(PyObject* base, PyObject* exponent);

}  // namespace ascus::python
