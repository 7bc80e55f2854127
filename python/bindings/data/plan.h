#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

#include "data/callback.h"

namespace ascus::python {

/// Calls a callback that takes integers, and returns one array of them.
template <class... Integers>
Tensor ask(const Callback& callback, Integers... arguments) {
  return callback({Tensor::scalar(static_cast<std::int64_t>(arguments), DType::Int64)...}).value().front();
}

inline std::int64_t as_integer(const Tensor& answer) { return *answer.data<std::int64_t>(); }

/// The class `Plan`, whose methods are the operations, and the classes of their arguments.
void bind_plan(nanobind::module_& module);

}  // namespace ascus::python
