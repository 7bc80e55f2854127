#include "data/transform.h"

#include <utility>

#include "core/element.h"
#include "core/error.h"

namespace ascus::data {

const Tensor& only_column(const Row& row) {
  if (row.size() != 1) throw ValueError("expected one column, but got {}", row.size());
  return row[0];
}

Transform on_columns(std::string name, std::function<Row(Row)> function) {
  return {[name = std::move(name), function = std::move(function)](Row row) {
    try {
      return function(std::move(row));
    } catch (const Error& error) {
      // MindSpore documents RuntimeError for whatever a transform finds wrong with its input.
      throw RuntimeError("{}: {}", name, error.what());
    }
  }};
}

Transform on_one_column(std::string name, std::function<Tensor(const Tensor&)> function) {
  return on_columns(std::move(name), [function = std::move(function)](Row row) {
    row[0] = function(only_column(row));
    return row;
  });
}

void fuse_across(std::vector<Transform>& before, std::vector<Transform>& after) {
  while (!before.empty() && !after.empty() && before.back().joined) {
    std::optional<Transform> both = before.back().joined(after.front());
    if (!both) return;
    after.front() = std::move(*both);
    before.pop_back();
  }
}

std::vector<Transform> fused(std::vector<Transform> transforms) {
  std::vector<Transform> result;
  for (Transform& transform : transforms) {
    std::vector<Transform> next{std::move(transform)};
    fuse_across(result, next);
    result.push_back(std::move(next.front()));
  }
  return result;
}

Tensor cast(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  if (holds_strings(tensor.dtype()) || holds_strings(dtype)) {
    throw TypeError("cannot convert {} to {}", tensor.dtype(), dtype);
  }
  Tensor result = Tensor::empty({dtype, tensor.shape()});
  const std::int64_t count = tensor.size();
  visit_numeric(tensor.dtype(), [&]<class From>() {
    const From* from = tensor.data<From>();
    visit_numeric(dtype, [&]<class To>() {
      To* to = result.data<To>();
      for (std::int64_t i = 0; i < count; ++i) to[i] = convert_element<To>(from[i]);
    });
  });
  return result;
}

}  // namespace ascus::data
