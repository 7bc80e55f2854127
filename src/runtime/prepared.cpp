#include "runtime/prepared.h"

#include <array>
#include <mutex>
#include <vector>

#include "core/fork.h"
#include "core/signature.h"

namespace ascus {

struct Storage::Derived {
  struct Entry {
    Signature format;
    const std::byte* address;
    std::shared_ptr<const Block> block;
  };

  std::uint64_t stamp = 0;
  std::vector<Entry> entries;
};

namespace {

/// Many slices of one large storage are not worth a search and a copy each.
constexpr std::size_t kMostEntries = 16;

std::mutex& derived_mutex = fork_safe_mutex(LockRank::Outer);

}  // namespace

std::shared_ptr<const Block> prepared(const Preparation& preparation, Storage& storage, std::byte* address,
                                      bool fills) {
  const std::optional<std::uint64_t> stamp = storage.stamp();
  std::shared_ptr<Storage::Derived> derived;
  std::size_t position = 0;
  {
    const std::lock_guard lock(derived_mutex);
    if (!stamp) {
      derived = std::move(storage.derived);
      return nullptr;
    }
    if (!storage.derived || storage.derived->stamp != *stamp) {
      derived = std::exchange(storage.derived, std::make_shared<Storage::Derived>(Storage::Derived{*stamp}));
    }
    std::vector<Storage::Derived::Entry>& entries = storage.derived->entries;
    const auto entry = std::ranges::find_if(entries, [&](const Storage::Derived::Entry& known) {
      return known.address == address && known.format == preparation.format;
    });
    if (entry == entries.end()) {
      if (entries.size() < kMostEntries) entries.push_back({preparation.format, address});
      return nullptr;
    }
    if (entry->block) return entry->block;
    derived = storage.derived;
    position = entry - entries.begin();
  }
  auto block = std::make_shared<const Block>(preparation.bytes);
  const std::array addresses{address, block->data()};
  if (fills) preparation.producer->run(addresses.data(), Block(preparation.producer->scratch_bytes()).data());
  const std::lock_guard lock(derived_mutex);
  derived->entries[position].block = block;
  return block;
}

}  // namespace ascus
