#pragma once

#include <any>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "data/row.h"

namespace ascus::data {

/// Turns some columns of a row into others. Several threads may apply it at once.
struct Transform {
  std::function<Row(Row)> apply;
  /// Whether it is the user's code, which may take any time or wait for anything, rather than our own.
  bool is_callback = false;
  /// What it does, for the `joined` of the transform before it.
  std::any recipe;
  /// One transform that does this one's work and then `next`'s, if there is a faster one. Only a transform of
  /// one column that draws no random numbers may have it, since its work can move to a later `map`.
  std::function<std::optional<Transform>(const Transform& next)> joined;
};

/// Moves the last transforms of `before` into the first of `after`, for as long as they join.
void fuse_across(std::vector<Transform>& before, std::vector<Transform>& after);

/// The same work, with neighbours joined where they can be.
std::vector<Transform> fused(std::vector<Transform> transforms);

/// Throws unless the row has exactly one.
const Tensor& only_column(const Row& row);

/// A transform of any columns. Its errors are reported under `name`.
Transform on_columns(std::string name, std::function<Row(Row)> function);
/// The same, of exactly one column.
Transform on_one_column(std::string name, std::function<Tensor(const Tensor&)> function);

/// Each element as `dtype`, by the rules of `convert_element`.
Tensor cast(const Tensor& tensor, DType dtype);

}  // namespace ascus::data
