#pragma once

#include <functional>
#include <optional>

#include "core/tensor.h"

namespace ascus::data {

/// One concrete, row-major tensor for each column. A row shares memory with no other row and with no
/// source, so whoever holds it may write to it.
using Row = Tensors;

/// Gives the next row at each call, and nothing at the end. It is not called again after that, nor after
/// it has thrown.
using Stream = std::function<std::optional<Row>()>;

}  // namespace ascus::data
