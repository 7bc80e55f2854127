#pragma once

#include <memory>
#include <utility>

#include "core/backend.h"

namespace ascus::python {

/// A tensor over another library's memory, which `owner` keeps alive. `first` is the element at index zero,
/// so there must be one.
inline Tensor over_foreign_memory(void* first, Type type, Strides strides, std::shared_ptr<void> owner) {
  const Reach reach = Operand{type, strides}.reach();
  const std::int64_t offset = reach.before / itemsize(type.dtype);
  auto storage =
      std::make_shared<Storage>(static_cast<std::byte*>(first) - reach.before, reach.bytes, std::move(owner));
  return Tensor::over(std::move(storage), std::move(type), std::move(strides), offset);
}

}  // namespace ascus::python
