#include "runtime/memory_planner.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/page_heap.h"

namespace ascus {
namespace {

/// The free ranges of an arena that grows at its end.
class Gaps {
 public:
  std::int64_t take(std::int64_t bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      erase(offset);
      if (size > bytes) insert(offset + bytes, size - bytes);
      return offset;
    }
    const std::int64_t offset = absorb_gap_ending_at(end_);
    end_ = offset + bytes;
    return offset;
  }

  void give(std::int64_t offset, std::int64_t bytes) {
    std::int64_t end = offset + bytes;
    if (by_offset_.contains(end)) end += erase(end);
    const std::int64_t start = absorb_gap_ending_at(offset);
    insert(start, end - start);
  }

  std::int64_t end() const { return end_; }

 private:
  void insert(std::int64_t offset, std::int64_t size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  std::int64_t erase(std::int64_t offset) {
    const std::int64_t size = by_offset_.extract(offset).mapped();
    by_size_.erase({size, offset});
    return size;
  }

  /// Removes that gap and returns its start; `position` if there is none.
  std::int64_t absorb_gap_ending_at(std::int64_t position) {
    auto gap = by_offset_.lower_bound(position);
    if (gap == by_offset_.begin()) return position;
    const auto [offset, size] = *--gap;
    return offset + size == position ? position - erase(offset) : position;
  }

  std::map<std::int64_t, std::int64_t> by_offset_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
  std::int64_t end_ = 0;
};

}  // namespace

MemoryPlan plan_memory(std::span<const Lifetime> buffers) {
  // (step, is a release, buffer): within a step, everything is taken before anything is given back.
  std::vector<std::tuple<std::int64_t, bool, std::size_t>> events;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].bytes == 0) continue;
    events.emplace_back(buffers[i].first, false, i);
    events.emplace_back(buffers[i].last, true, i);
  }
  std::ranges::sort(events);

  MemoryPlan plan{std::vector<std::int64_t>(buffers.size())};
  Gaps gaps;
  for (const auto& [step, is_release, i] : events) {
    const std::int64_t bytes = staggered(buffers[i].bytes);
    if (is_release) {
      gaps.give(plan.offsets[i], bytes);
    } else {
      plan.offsets[i] = gaps.take(bytes);
    }
  }
  plan.bytes = gaps.end();
  return plan;
}

}  // namespace ascus
