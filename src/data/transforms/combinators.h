#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "data/transform.h"

// Transforms made of other transforms. All draws come from `row_random`.

namespace ascus::data {

/// Draws the positions, in a list, of the transforms that one row goes through, in their order.
struct Chooser {
  std::function<Ints()> draw;
};

/// The first, or none.
Chooser perhaps(double probability);
/// `wanted` different ones of `count`, in the list's order.
Chooser some_of(std::int64_t count, std::int64_t wanted);
/// All `count`, in any order.
Chooser shuffled(std::int64_t count);

Transform chosen(std::vector<Transform> transforms, Chooser chooser);

/// Each in turn, with neighbours fused where they can be.
Transform chain(std::vector<Transform> transforms);

}  // namespace ascus::data
