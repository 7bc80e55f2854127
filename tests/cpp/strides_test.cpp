#include "core/strides.h"

#include <gtest/gtest.h>

#include <vector>

namespace ascus {
namespace {

std::vector<std::int64_t> offsets(const Shape& shape, const Strides& strides) {
  std::vector<std::int64_t> all(element_count(shape));
  for (std::int64_t i = 0; i < std::ssize(all); ++i) all[i] = offset_of(i, shape, strides);
  return all;
}

/// The only strides that could give `wanted`: one step along an axis reads off that axis's stride.
Strides read_off(const std::vector<std::int64_t>& wanted, const Shape& shape) {
  Strides strides = contiguous_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    strides[axis] = shape[axis] == 1 ? 0 : wanted[strides[axis]];
  }
  return strides;
}

TEST(Strides, DescribeTheUsualLayouts) {
  const Shape shape{2, 3, 4, 5};
  EXPECT_EQ(contiguous_strides(shape), (Strides{60, 20, 5, 1}));
  EXPECT_EQ(channels_last_strides(shape), (Strides{60, 1, 15, 3}));
  EXPECT_EQ(memory_order({60, 1, -15, 3}), (Axes{0, 2, 3, 1}));
  EXPECT_EQ(broadcast_strides({3, 1}, {7, 1}, {2, 3, 4}), (Strides{0, 7, 0}));
}

TEST(Strides, TellDenseFromContiguousFromGapped) {
  EXPECT_TRUE(is_contiguous({2, 1, 3}, {3, 99, 1}));
  EXPECT_TRUE(is_contiguous({0, 3}, {1, 5}));
  EXPECT_FALSE(is_contiguous({2, 3}, {1, 2}));
  EXPECT_TRUE(is_dense({2, 3}, {1, 2}));
  EXPECT_FALSE(is_dense({2, 3}, {4, 1}));
  EXPECT_FALSE(is_dense({2, 3}, {0, 1}));
  EXPECT_TRUE(repeats_elements({2, 3}, {0, 1}));
  EXPECT_FALSE(repeats_elements({1, 3}, {0, 1}));
}

TEST(Strides, AReshapeIsAViewExactlyWhenSomeStridesFit) {
  const Shape shape{2, 3, 4};
  const Ints steps{-12, -4, -1, 0, 1, 2, 3, 4, 6, 8, 12, 24};
  const std::vector<Shape> targets{{24}, {6, 4}, {2, 12}, {4, 6}, {3, 8}, {2, 3, 2, 2}, {1, 6, 1, 4, 1}};
  for (std::int64_t choice = 0; choice < std::int64_t{12} * 12 * 12; ++choice) {
    const Strides strides = select(steps, {choice % 12, choice / 12 % 12, choice / 144});
    const auto wanted = offsets(shape, strides);
    for (const Shape& target : targets) {
      SCOPED_TRACE("strides " + to_string(strides) + " to shape " + to_string(target));
      const auto view = reshape_strides(shape, strides, target);
      ASSERT_EQ(view.has_value(), offsets(target, read_off(wanted, target)) == wanted);
      if (view) {
        ASSERT_EQ(offsets(target, *view), wanted);
      }
    }
  }
}

}  // namespace
}  // namespace ascus
