#include "core/threads.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "core/allocator.h"
#include "core/error.h"

namespace ascus {
namespace {

class Threads : public testing::Test {
  void SetUp() override { set_thread_count(3); }
  void TearDown() override { set_thread_count(usual_count_); }

  int usual_count_ = thread_count();
};

bool visits_each_item_once(std::int64_t count, std::int64_t grain) {
  std::vector<std::atomic<int>> visits(count);
  parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return std::ranges::all_of(visits, [](const auto& times) { return times == 1; });
}

TEST_F(Threads, VisitEachItemOnce) {
  for (const std::int64_t count : {0, 1, 2, 7, 1000}) {
    for (const std::int64_t grain : {1, 3, 400}) EXPECT_TRUE(visits_each_item_once(count, grain));
  }
}

TEST_F(Threads, ShareOnlyWorkOfTwoGrainsOrMore) {
  const auto caller = std::this_thread::get_id();
  const auto items_done_elsewhere = [&](std::int64_t count) {
    std::atomic<std::int64_t> items = 0;
    parallel_for(count, 100, [&](std::int64_t begin, std::int64_t end) {
      if (std::this_thread::get_id() != caller) items += end - begin;
    });
    return items.load();
  };
  EXPECT_EQ(items_done_elsewhere(199), 0);
  EXPECT_GT(items_done_elsewhere(3000), 0);
}

TEST_F(Threads, LoopsNest) {
  parallel_for(3, 1, [](std::int64_t, std::int64_t) { EXPECT_TRUE(visits_each_item_once(100, 1)); });
}

TEST_F(Threads, AWorkersExceptionReachesTheCaller) {
  const auto fail_at_the_end = [](std::int64_t, std::int64_t end) {
    if (end == 300) throw IndexError("the last range");
  };
  EXPECT_THROW(parallel_for(300, 1, fail_at_the_end), IndexError);
  EXPECT_TRUE(visits_each_item_once(300, 1));
}

TEST_F(Threads, RefuseACountBelowOne) { EXPECT_THROW(set_thread_count(0), ValueError); }

TEST_F(Threads, AForkedChildComputesAndAllocates) {
  const std::jthread allocating([](const std::stop_token& stop) {
    while (!stop.stop_requested()) const Block block(1000);
  });
  for (int trial = 0; trial < 10; ++trial) {
    ASSERT_TRUE(visits_each_item_once(300, 1));
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      alarm(30);  // Turns a hang into a failure.
      const Block block(1000);
      _exit(thread_count() == 1 && visits_each_item_once(300, 1) ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0);
  }
  EXPECT_EQ(thread_count(), 3);
}

}  // namespace
}  // namespace ascus
