#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "parallel/network/attendance.h"

namespace ascus::network {

/// A number at an address of some process.
struct Mark {
  std::int64_t process = 0;
  std::uintptr_t address = 0;
  std::uint64_t value = 0;
};

/// Shows a mark for as long as it lives, by which other processes know that what they read is still meant.
class Marker {
 public:
  Marker();
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker() { value_ = 0; }

  Mark mark() const;

 private:
  std::atomic<std::uint64_t> value_;
};

/// Copies from `address` in the process of `mark`. False if the system refuses, or the mark has gone.
bool read_marked(const Mark& mark, std::uintptr_t address, std::span<std::byte> room);

/// The ranks of this machine, if the system lets all of them read each other's memory.
class Neighbours {
 public:
  /// Makes this rank known to them.
  explicit Neighbours(Attendance& attendance);

  /// All ranks call it, once each is sure that every other has been constructed.
  void meet();
  bool contains(std::int32_t rank) const;

 private:
  std::string await(const std::string& name) const;

  Attendance& attendance_;
  std::string prefix_;
  std::int64_t seat_;
  Marker marker_;
  std::vector<std::int32_t> ranks_;
};

}  // namespace ascus::network
