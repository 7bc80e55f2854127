#include "core/strides.h"

#include <algorithm>
#include <cstdlib>

namespace ascus {

Strides contiguous_strides(const Shape& shape) {
  Strides strides(shape.size());
  std::int64_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = step;
    step *= std::max<Dim>(shape[axis], 1);
  }
  return strides;
}

Strides dense_strides(const Shape& shape, const Axes& order) {
  return select(contiguous_strides(select(shape, order)), inverse_permutation(order));
}

Strides channels_last_strides(const Shape& shape) {
  if (shape.size() < 2) return contiguous_strides(shape);
  Axes order = all_axes(shape.size());
  order.erase_at(1);
  order.push_back(1);
  return dense_strides(shape, order);
}

Axes memory_order(const Strides& strides) {
  Axes order = all_axes(strides.size());
  std::ranges::sort(order, {}, [&](std::int64_t axis) { return std::pair(-std::abs(strides[axis]), axis); });
  return order;
}

bool same_strides(const Shape& shape, const Strides& a, const Strides& b) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && a[axis] != b[axis]) return element_count(shape) == 0;
  }
  return true;
}

bool is_contiguous(const Shape& shape, const Strides& strides) {
  return same_strides(shape, strides, contiguous_strides(shape));
}

bool is_dense(const Shape& shape, const Strides& strides) {
  return same_strides(shape, strides, dense_strides(shape, memory_order(strides)));
}

bool repeats_elements(const Shape& shape, const Strides& strides) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0 && shape[axis] > 1) return true;
  }
  return false;
}

Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target) {
  Strides result(target.size(), 0);
  const std::size_t lead = target.size() - shape.size();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) result[lead + axis] = strides[axis];
  }
  return result;
}

std::optional<Strides> reshape_strides(const Shape& shape, const Strides& strides, const Shape& target) {
  if (is_contiguous(shape, strides)) return contiguous_strides(target);
  // From the innermost axis out, each target axis is cut from a run of evenly spaced elements.
  Strides result(target.size());
  std::size_t unread = shape.size();
  Dim run_size = 1;
  std::int64_t run_stride = 1;
  for (std::size_t axis = target.size(); axis-- > 0;) {
    while (run_size % target[axis] != 0) {
      --unread;
      if (shape[unread] == 1) continue;
      if (run_size == 1) {
        run_stride = strides[unread];
      } else if (strides[unread] != run_stride * run_size) {
        return std::nullopt;
      }
      run_size *= shape[unread];
    }
    result[axis] = run_stride;
    run_stride *= target[axis];
    run_size /= target[axis];
  }
  return result;
}

}  // namespace ascus
