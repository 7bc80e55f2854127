#include "parallel/network/neighbours.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <random>
#include <sstream>

#include "core/error.h"

namespace ascus::network {
namespace {

bool read_from(std::int64_t process, std::uintptr_t address, std::span<std::byte> room) {
  while (!room.empty()) {
    const iovec to{room.data(), room.size()};
    const iovec from{std::bit_cast<void*>(address), room.size()};
    const std::int64_t count = ::process_vm_readv(static_cast<pid_t>(process), &to, 1, &from, 1, 0);
    if (count <= 0) return false;
    address += count;
    room = room.subspan(count);
  }
  return true;
}

/// Two containers may number their processes alike, so it is these that must differ.
std::uint64_t unused_number() {
  static std::atomic<std::uint64_t> next = (std::uint64_t{std::random_device()()} << 32) + 1;
  return next++;
}

bool is_willing() {
  const char* const choice = std::getenv("ASCUS_DIRECT_COPIES");
  return choice == nullptr || std::string_view(choice) != "0";
}

}  // namespace

Marker::Marker() : value_(unused_number()) {}

Mark Marker::mark() const { return {::getpid(), std::bit_cast<std::uintptr_t>(&value_), value_}; }

bool read_marked(const Mark& mark, std::uintptr_t address, std::span<std::byte> room) {
  std::uint64_t shown = 0;
  return read_from(mark.process, address, room) &&
         read_from(mark.process, mark.address, std::as_writable_bytes(std::span(&shown, 1))) &&
         shown == mark.value;
}

Neighbours::Neighbours(Attendance& attendance)
    : attendance_(attendance),
      prefix_(text("hosts/{}/", attendance.store.own_host())),
      seat_(attendance.store.add(attendance.key(prefix_ + "count"), 1) - 1) {
  const Mark mark = marker_.mark();
  attendance.store.set(attendance.key(text("{}{}/mark", prefix_, seat_)),
                       text("{} {} {} {}", attendance.settings.rank, mark.process, mark.address, mark.value));
}

void Neighbours::meet() {
  const std::int64_t count = attendance_.store.add(attendance_.key(prefix_ + "count"), 0);
  bool can_read = is_willing();
  for (std::int64_t seat = 0; seat < count && can_read; ++seat) {
    Mark mark;
    std::istringstream(await(text("{}/mark", seat))) >> ranks_.emplace_back() >> mark.process >>
        mark.address >> mark.value;
    can_read = read_marked(mark, 0, {});
  }
  attendance_.store.set(attendance_.key(text("{}{}/reads", prefix_, seat_)), can_read ? "yes" : "no");
  for (std::int64_t seat = 0; seat < count && can_read; ++seat)
    can_read = await(text("{}/reads", seat)) == "yes";
  if (!can_read) ranks_.clear();
}

bool Neighbours::contains(std::int32_t rank) const { return std::ranges::find(ranks_, rank) != ranks_.end(); }

std::string Neighbours::await(const std::string& name) const {
  return attendance_.await(prefix_ + name, attendance_.settings.time_to_join).value_or("");
}

}  // namespace ascus::network
