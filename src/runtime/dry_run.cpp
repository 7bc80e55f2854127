#include "runtime/dry_run.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "core/device.h"
#include "core/observing.h"

namespace ascus {
namespace {

constexpr std::int64_t kMostElementsRun = 4096;

bool is_large(const Type& type) { return element_count(type.shape) > kMostElementsRun; }

}  // namespace

bool is_skipped(const Work& work) {
  if (!is_on(Observer::DryRun) || active_device() != nullptr) return false;
  const Composite* const composite = work.primitive ? work.primitive->as_composite() : nullptr;
  if (composite != nullptr && composite->staging() == Composite::Staging::Deferred) return false;
  return std::ranges::any_of(work.operands, is_large) || std::ranges::any_of(work.results, is_large);
}

void clear_lazily(std::byte* address, const Type& type) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t bytes = byte_count(type);
  const auto past_page = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % page);
  const std::int64_t head = std::min((page - past_page) % page, bytes);
  std::int64_t middle = (bytes - head) / page * page;
  if (middle > 0 && madvise(address + head, middle, MADV_DONTNEED) != 0) middle = 0;
  std::fill(address, address + head, std::byte{});
  std::fill(address + head + middle, address + bytes, std::byte{});
}

}  // namespace ascus
