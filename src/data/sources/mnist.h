#pragma once

#include <string>

#include "data/source.h"

namespace ascus::data {

/// Loads the IDX files in `folder` whose names have one of the `splits` (`train`, `t10k`), in that order.
/// The columns are `image`, UInt8 `(height, width, 1)`, and `label`, a UInt32 scalar.
Table load_mnist(const std::string& folder, const Names& splits);

}  // namespace ascus::data
