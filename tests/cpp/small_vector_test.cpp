#include "core/small_vector.h"

#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

namespace ascus {
namespace {

using Words = SmallVector<std::string, 2>;

/// Too long for std::string's own inline bytes, so that a use after a move or a free shows.
std::string word(std::size_t n) { return std::string(32, 'w') + std::to_string(n); }

TEST(SmallVector, AgreesWithStdVectorUnderRandomEdits) {
  std::mt19937 random(1);
  Words ours;
  std::vector<std::string> expected;
  for (std::size_t step = 0; step < 2000; ++step) {
    const std::size_t position = random() % (expected.size() + 1);
    switch (random() % 6) {
      case 0:
        ours.insert_at(position, word(step));
        expected.insert(expected.begin() + position, word(step));
        break;
      case 1:
        if (position == expected.size()) break;
        ours.erase_at(position);
        expected.erase(expected.begin() + position);
        break;
      case 2:
        ours.resize(step % 7, word(step));
        expected.resize(step % 7, word(step));
        break;
      case 3:
        ours = Words(ours);
        break;
      case 4:
        ours = ours.slice(0, position);
        expected.resize(position);
        break;
      default:
        ours.push_back(word(step));
        expected.push_back(word(step));
    }
    ASSERT_EQ(std::vector(ours.begin(), ours.end()), expected) << "at step " << step;
  }
}

TEST(SmallVector, GrowsFromItsOwnElements) {
  Words pushed{word(0), word(1)};
  pushed.push_back(pushed[0]);
  EXPECT_EQ(pushed, (Words{word(0), word(1), word(0)}));
}

TEST(SmallVector, AMoveTakesOverTheHeapBlock) {
  Words source(5, word(0));
  const std::string* const block = source.data();
  const Words moved(std::move(source));
  EXPECT_EQ(moved.data(), block);
  EXPECT_EQ(moved.size(), 5U);
}

TEST(SmallVector, DestroysEachElementOnce) {
  const auto counted = std::make_shared<int>();
  for (const std::size_t count : {1, 2, 3, 9}) {
    SmallVector<std::shared_ptr<int>, 2> first(count, counted);
    auto second = first;
    EXPECT_EQ(counted.use_count(), 1 + (2 * count));
    second = std::move(first);
    second.pop_back();
    EXPECT_EQ(counted.use_count(), count);
  }
  EXPECT_EQ(counted.use_count(), 1);
}

}  // namespace
}  // namespace ascus
