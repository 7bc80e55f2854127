#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/allocator.h"
#include "core/device.h"

namespace ascus {

/// The bytes that a tensor and its views share. They move between the host and the device when asked for
/// there, and stay on both sides until one is written.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  /// Uninitialised bytes of our own, on the host if there is no `device`.
  explicit Storage(std::int64_t bytes, Device* device = nullptr);
  /// Bytes that `owner` (a NumPy array, a mapped file) keeps alive.
  Storage(void* data, std::int64_t bytes, std::shared_ptr<void> owner);
  /// Bytes of a device that outlive this.
  Storage(Device& device, std::byte* address, std::int64_t bytes);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// The bytes on the host.
  std::byte* data() { return detail::has_used_device.load(std::memory_order_relaxed) ? fetch() : data_; }
  /// The bytes where the kernels of `device` can read them.
  std::byte* data_on(Device* device) { return device != nullptr ? send(*device) : data(); }
  std::int64_t bytes() const { return bytes_; }

  /// The device that has the only current copy; null if the host has one.
  Device* sole_holder();
  /// Whether a device has a copy, current or not.
  bool is_on_device() { return holder().has_replica_; }
  /// Whether a write to one can change the other, as it can for distinct ones over NumPy's memory.
  bool overlaps(Storage& other);

  /// Counts the writes made through `prepare_write`.
  std::uint64_t version() const { return version_; }

  /// Storage that keeps today's contents whatever is written later. Nothing is copied until then.
  std::shared_ptr<Storage> snapshot();

  /// Must precede every write in place, which is then made at `data_on(writer)`. A snapshot's bytes may move.
  void prepare_write(Device* writer = active_device());

  /// Keeps the host's bytes alive and in place for NumPy, which may write them unseen until it lets go.
  std::shared_ptr<void> lend();

  /// Changes whenever the contents may have. Nothing while someone else can write them.
  std::optional<std::uint64_t> stamp() const;

  /// What the runtime has made of the contents, to save making it again.
  struct Derived;
  std::shared_ptr<Derived> derived;

 private:
  /// The copy on a device.
  struct Replica {
    Device& device;
    Block block;
    std::byte* address;
    bool is_ahead_of_host;
    std::optional<std::uint64_t> stamp;  ///< When the two were last the same.
  };

  /// The storage that holds the bytes: this one, unless it borrows them.
  Storage& holder();
  void allocate_on_host();
  void replicate(Device& device, Block block, bool is_ahead_of_host);
  std::byte* fetch();
  std::byte* send(Device& device);
  void pin();
  void copy_from_origin();

  std::byte* data_ = nullptr;  ///< Null until the host first asks for bytes that were made on a device.
  std::int64_t bytes_;
  std::uint64_t version_ = 0;
  std::atomic<std::uint32_t> loans_made_ = 0;
  std::atomic<std::uint32_t> loans_ended_ = 0;
  Block block_;
  std::unique_ptr<Replica> replica_;
  std::atomic<bool> has_replica_ = false;  ///< Lets bytes that never left the host be read without a lock.
  std::shared_ptr<void> owner_;
  std::shared_ptr<Storage> origin_;  ///< Set while this is a snapshot that still borrows its bytes.
  std::weak_ptr<Storage> snapshot_;
  /// Scalars are too common to send to the allocator.
  alignas(16) std::array<std::byte, 64> inline_;
};

}  // namespace ascus
