#pragma once

#include <Python.h>

#include <vector>

#include "ops/view.h"

namespace ascus::python {

/// The part of a subscript that is a view: integers, slices and new axes.
struct BasicIndex {
  Box box;
  /// The box without the axes that integers chose from, and with the new ones.
  Shape shape;

  /// Whether the box is all of a tensor of this shape, in order.
  bool covers(const Shape& whole) const { return box.sizes == whole && !box.steps.contains(-1); }

  Tensor operator()(const Tensor& x) const;
};

/// A NumPy subscript, resolved against a shape.
struct Subscript {
  /// Integer positions along one axis of `basic.shape`, or a mask, whose axes that one stands for.
  struct Pick {
    Tensor index;
    std::int64_t axis;
  };

  /// Throws IndexError for what is no index, or does not fit.
  Subscript(PyObject* key, const Shape& shape);

  BasicIndex basic;
  std::vector<Pick> picks;
  /// Where the picks' broadcast shape goes in the result: in their place if they stand together, else first.
  std::int64_t result_axis = 0;
};

}  // namespace ascus::python
