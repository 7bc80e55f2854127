#include "core/page_heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "core/observing.h"
#include "core/poison.h"

namespace ascus {
namespace {

constexpr std::int64_t kHugePage = std::int64_t{2} << 20;

std::int64_t past_page_start(const std::byte* address) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % kHugePage);
}

/// The huge pages that lie wholly inside a range.
std::span<std::byte> whole_pages(std::byte* data, std::int64_t bytes) {
  const std::int64_t head = (kHugePage - past_page_start(data)) % kHugePage;
  if (bytes < head + kHugePage) return {};
  return {data + head, static_cast<std::size_t>((bytes - head) / kHugePage * kHugePage)};
}

}  // namespace

std::byte* PageHeap::take(std::int64_t bytes) {
  const auto fit = by_size_.lower_bound({bytes, nullptr});
  if (fit == by_size_.end()) return nullptr;
  const auto [size, data] = *fit;
  erase(data);
  // From the top, since the system puts each mapping below the last, where it can merge with what is left.
  if (size > bytes) insert(data, size - bytes);
  return data + size - bytes;
}

void PageHeap::give(std::byte* data, std::int64_t bytes) {
  if (by_address_.contains(data + bytes)) bytes += erase(data + bytes);
  if (const auto next = by_address_.lower_bound(data); next != by_address_.begin()) {
    if (const auto [start, size] = *std::prev(next); start + size == data) {
      bytes += erase(start);
      data = start;
    }
  }
  insert(data, bytes);
}

bool PageHeap::grow(std::int64_t bytes) {
  const std::int64_t size = round_up(bytes, kHugePage);
  // A dry run touches few of its pages, and may want more than the machine has.
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (is_on(Observer::DryRun) ? MAP_NORESERVE : 0);
  void* const mapped = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (mapped == MAP_FAILED) return false;
  auto* const start = static_cast<std::byte*>(mapped);
  const std::int64_t tail = past_page_start(start);
  std::byte* const data = start + kHugePage - tail;
  munmap(start, kHugePage - tail);
  if (tail > 0) munmap(data + size, tail);
  madvise(data, size, is_on(Observer::DryRun) ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  give(data, size);
  return true;
}

void PageHeap::trim() {
  for (const auto& [data, bytes] : std::map(by_address_)) {
    const std::span<std::byte> pages = whole_pages(data, bytes);
    set_poisoned(pages.data(), std::ssize(pages), false);
    if (pages.empty() || munmap(pages.data(), pages.size()) != 0) continue;
    erase(data);
    std::byte* const after = pages.data() + pages.size();
    if (pages.data() > data) insert(data, pages.data() - data);
    if (after < data + bytes) insert(after, data + bytes - after);
  }
}

void PageHeap::insert(std::byte* data, std::int64_t bytes) {
  by_address_.emplace(data, bytes);
  by_size_.emplace(bytes, data);
  idle_bytes_ += std::ssize(whole_pages(data, bytes));
}

std::int64_t PageHeap::erase(std::byte* data) {
  const std::int64_t bytes = by_address_.extract(data).mapped();
  by_size_.erase({bytes, data});
  idle_bytes_ -= std::ssize(whole_pages(data, bytes));
  return bytes;
}

}  // namespace ascus
