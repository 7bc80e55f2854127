#include "runtime/memory_planner.h"

#include <gtest/gtest.h>

#include <random>

#include "core/allocator.h"

namespace ascus {
namespace {

TEST(MemoryPlanner, BuffersInUseTogetherNeverOverlap) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Lifetime> buffers(60);
    for (Lifetime& buffer : buffers) {
      const std::int64_t first = below(40);
      buffer = {1 + below(5000), first, first + below(10)};
    }
    const MemoryPlan plan = plan_memory(buffers);
    const auto end = [&](std::size_t i) { return plan.offsets[i] + buffers[i].bytes; };
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      ASSERT_EQ(plan.offsets[i] % kAlignment, 0);
      ASSERT_LE(end(i), plan.bytes);
      for (std::size_t j = 0; j < i; ++j) {
        const bool together = buffers[i].first <= buffers[j].last && buffers[j].first <= buffers[i].last;
        ASSERT_FALSE(together && plan.offsets[i] < end(j) && plan.offsets[j] < end(i)) << "trial " << trial;
      }
    }
  }
}

TEST(MemoryPlanner, AChainNeedsRoomForTwo) {
  std::vector<Lifetime> chain(100);
  for (std::int64_t step = 0; step < std::ssize(chain); ++step) chain[step] = {1024, step, step + 1};
  EXPECT_EQ(plan_memory(chain).bytes, 2048);
}

TEST(MemoryPlanner, NeighbouringGapsMerge) {
  const std::vector<Lifetime> buffers{{128, 0, 1}, {128, 0, 2}, {128, 0, 1}, {64, 0, 9}, {384, 3, 4}};
  EXPECT_EQ(plan_memory(buffers).bytes, 448);
}

TEST(MemoryPlanner, EmptyBuffersTakeNoRoom) {
  const std::vector<Lifetime> buffers{{0, 0, 5}};
  EXPECT_EQ(plan_memory(buffers).bytes, 0);
  EXPECT_EQ(plan_memory({}).bytes, 0);
}

}  // namespace
}  // namespace ascus
