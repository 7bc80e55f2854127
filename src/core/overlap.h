#pragma once

#include <functional>

#include "core/storage.h"

namespace ascus {

/// Whether two storages share a byte, as distinct ones over NumPy's memory can.
inline bool overlap(const Storage& a, const Storage& b) {
  return std::less()(a.data(), b.data() + b.bytes()) && std::less()(b.data(), a.data() + a.bytes());
}

}  // namespace ascus
