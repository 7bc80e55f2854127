#pragma once

#include <memory>
#include <utility>

#include "core/tensor.h"

namespace ascus::python {

/// A tensor over another library's memory, which `owner` keeps alive. `first` is the element at index zero,
/// so there must be one.
inline Tensor over_foreign_memory(void* first, Type type, Strides strides, std::shared_ptr<void> owner) {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    (strides[axis] < 0 ? lowest : highest) += strides[axis] * (type.shape[axis] - 1);
  }
  const std::int64_t item = itemsize(type.dtype);
  auto storage = std::make_shared<Storage>(static_cast<std::byte*>(first) + lowest * item,
                                           (highest - lowest + 1) * item, std::move(owner));
  return Tensor::over(std::move(storage), std::move(type), std::move(strides), -lowest);
}

}  // namespace ascus::python
