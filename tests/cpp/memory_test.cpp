#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "core/allocator.h"
#include "core/error.h"
#include "core/storage.h"

namespace ascus {
namespace {

constexpr std::int64_t kMebibyte = 1 << 20;

TEST(Allocator, AlignsBlocksAndWastesAtMostAnEighth) {
  for (const std::int64_t bytes : {1, 64, 65, 1000, 4097, 1'000'001, 5'000'000}) {
    const std::int64_t before = memory_stats().live_bytes;
    const Block block(bytes);
    const std::int64_t taken = memory_stats().live_bytes - before;
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block.data()) % kAlignment, 0U);
    EXPECT_GE(taken, bytes);
    EXPECT_LE(taken, bytes + std::max(kAlignment, bytes / 8));
  }
}

TEST(Allocator, ReusesAFreedBlockForASimilarSize) {
  const std::byte* const address = Block(100'000).data();
  const std::int64_t allocations = memory_stats().system_allocations;
  EXPECT_EQ(Block(100'001).data(), address);
  EXPECT_EQ(memory_stats().system_allocations, allocations);
  release_cached_memory();
  EXPECT_EQ(memory_stats().cached_bytes, 0);
}

TEST(Allocator, DoesNotHoardWhenSizesKeepChanging) {
  for (std::int64_t bytes = kMebibyte; bytes < 64 * kMebibyte; bytes += kMebibyte) const Block block(bytes);
  const MemoryStats stats = memory_stats();
  EXPECT_LE(stats.cached_bytes, (2 * stats.peak_bytes) + (32 * kMebibyte));
}

TEST(Allocator, MakesALargeBlockOfSmallOnesThatWereFreed) {
  release_cached_memory();
  Block(16 * kMebibyte).data();
  const std::int64_t allocations = memory_stats().system_allocations;
  std::vector<Block> blocks(15);
  for (Block& block : blocks) block = Block(kMebibyte);
  blocks.clear();
  const Block large(16 * kMebibyte);
  EXPECT_EQ(memory_stats().system_allocations, allocations);
}

TEST(Allocator, ReportsAnImpossibleRequest) {
  const std::int64_t before = memory_stats().live_bytes;
  EXPECT_THROW(Block{std::int64_t{1} << 59}, MemoryError);
  EXPECT_THROW(Block{INT64_MAX}, MemoryError);
  EXPECT_EQ(memory_stats().live_bytes, before);
}

void overwrite(Storage& storage, int value) {
  storage.prepare_write();
  std::fill_n(storage.data(), storage.bytes(), static_cast<std::byte>(value));
}

bool holds(Storage& storage, int value) {
  return std::count(storage.data(), storage.data() + storage.bytes(), static_cast<std::byte>(value)) ==
         storage.bytes();
}

/// The parameter is a size: small storage is inline, and large storage is a block.
class Snapshot : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { overwrite(*origin, 1); }

  std::shared_ptr<Storage> origin = std::make_shared<Storage>(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Storage, Snapshot, testing::Values(8, 4096));

TEST_P(Snapshot, BorrowsUntilTheOriginIsWritten) {
  const auto first = origin->snapshot();
  EXPECT_EQ(first->data(), origin->data());
  const std::byte* const address = origin->data();
  overwrite(*origin, 2);
  const auto second = origin->snapshot();
  overwrite(*origin, 3);
  EXPECT_TRUE(holds(*first, 1));
  EXPECT_TRUE(holds(*second, 2));
  EXPECT_EQ(origin->data(), address);
  EXPECT_EQ(origin->version(), 3U);
}

TEST_P(Snapshot, AWriteToItSparesTheOrigin) {
  const auto written = origin->snapshot();
  overwrite(*written, 2);
  EXPECT_TRUE(holds(*origin, 1));
  EXPECT_TRUE(holds(*origin->snapshot(), 1));
}

TEST_P(Snapshot, OfASnapshotSurvivesWritesToBoth) {
  const auto middle = origin->snapshot();
  const auto last = middle->snapshot();
  overwrite(*origin, 2);
  EXPECT_TRUE(holds(*last, 1));
  overwrite(*middle, 3);
  EXPECT_TRUE(holds(*last, 1));
}

TEST_P(Snapshot, KeepsItsAddressOnceLent) {
  const auto lent = origin->snapshot();
  const auto loan = lent->lend();
  const std::byte* const address = lent->data();
  overwrite(*origin, 2);
  EXPECT_EQ(lent->data(), address);
  EXPECT_TRUE(holds(*lent, 1));
}

TEST_P(Snapshot, KeepsBorrowedBytesAlive) {
  const auto kept = origin->snapshot();
  origin = nullptr;
  Storage successor(GetParam());
  overwrite(successor, 2);
  EXPECT_TRUE(holds(*kept, 1));
}

}  // namespace
}  // namespace ascus
