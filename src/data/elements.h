#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/tensor.h"

// Making and copying the elements of columns, which are row-major and may hold strings.

namespace ascus::data {

/// Copies `count` elements. `first` and `place` count elements too.
inline void copy_run(const Tensor& from, std::int64_t first, const Tensor& to, std::int64_t place,
                     std::int64_t count) {
  const std::int64_t size = itemsize(from.dtype());
  copy_elements(from.dtype(), from.bytes() + first * size, to.bytes() + place * size, count);
}

/// Sets every element to the scalar `value`, of the same type, by doubling what is already set.
inline void fill(const Tensor& column, const Tensor& value) {
  const std::int64_t count = column.size();
  copy_run(value, 0, column, 0, std::min<std::int64_t>(count, 1));
  for (std::int64_t done = 1; done < count; done *= 2)
    copy_run(column, 0, column, done, std::min(done, count - done));
}

/// A copy that shares no memory with it.
inline Tensor duplicate(const Tensor& column) { return Tensor::copy_of(column.bytes(), column.type()); }

inline Tensor string_scalar(std::string_view string) {
  Tensor result = Tensor::empty({DType::String, {}});
  *result.data<std::string>() = string;
  return result;
}

}  // namespace ascus::data
