#pragma once

#include <functional>
#include <string>

#include "data/row.h"

namespace ascus::data {

/// Turns some columns of a row into others. Several threads may apply it at once.
struct Transform {
  std::function<Row(Row)> apply;
  /// Whether it is the user's code, which may take any time or wait for anything, rather than our own.
  bool is_callback = false;
};

/// A transform of exactly one column. Its errors are reported under `name`.
Transform on_one_column(std::string name, std::function<Tensor(const Tensor&)> function);

/// Each element as `dtype`, by the rules of `convert_element`.
Tensor cast(const Tensor& tensor, DType dtype);

}  // namespace ascus::data
