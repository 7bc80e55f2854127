#include "data/transforms/combinators.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "data/random.h"

namespace ascus::data {

using std::int64_t;

Chooser perhaps(double probability) {
  return {[=] { return row_random().chance(probability) ? Ints{0} : Ints{}; }};
}

Chooser some_of(int64_t count, int64_t wanted) {
  return {[=] {
    Ints positions;
    for (int64_t i = 0; i < count; ++i) {
      if (row_random().integer(0, count - i - 1) < wanted - std::ssize(positions)) positions.push_back(i);
    }
    return positions;
  }};
}

Chooser shuffled(int64_t count) {
  return {[=] {
    Ints positions(count);
    std::iota(positions.begin(), positions.end(), 0);
    for (int64_t i = count - 1; i > 0; --i) std::swap(positions[i], positions[row_random().integer(0, i)]);
    return positions;
  }};
}

Transform chosen(std::vector<Transform> transforms, Chooser chooser) {
  Transform result;
  result.is_callback = std::ranges::any_of(transforms, &Transform::is_callback);
  result.apply = [transforms = std::move(transforms), chooser = std::move(chooser)](Row row) {
    for (const int64_t position : chooser.draw()) row = transforms.at(position).apply(std::move(row));
    return row;
  };
  return result;
}

Transform chain(std::vector<Transform> transforms) {
  transforms = fused(std::move(transforms));
  if (transforms.size() == 1) return transforms.front();
  Ints all(transforms.size());
  std::iota(all.begin(), all.end(), 0);
  return chosen(std::move(transforms), {[all] { return all; }});
}

}  // namespace ascus::data
