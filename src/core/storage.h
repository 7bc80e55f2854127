#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/allocator.h"

namespace ascus {

/// The bytes that a tensor and its views share.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  /// Uninitialised bytes of our own.
  explicit Storage(std::int64_t bytes);
  /// Bytes that `owner` (a NumPy array, a mapped file) keeps alive.
  Storage(void* data, std::int64_t bytes, std::shared_ptr<void> owner);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  std::byte* data() const { return data_; }
  std::int64_t bytes() const { return bytes_; }

  /// Counts the writes made through `prepare_write`.
  std::uint64_t version() const { return version_; }

  /// Storage that keeps today's contents whatever is written later. Nothing is copied until then.
  std::shared_ptr<Storage> snapshot();

  /// Must precede every write in place. `data()` of a snapshot may move.
  void prepare_write();

  /// Keeps the bytes alive and in place for NumPy, which may write them unseen until it lets go.
  std::shared_ptr<void> lend();

  /// Changes whenever the contents may have. Nothing while someone else can write them.
  std::optional<std::uint64_t> stamp() const;

  /// What the runtime has made of the contents, to save making it again.
  struct Derived;
  std::shared_ptr<Derived> derived;

 private:
  void pin();
  void copy_from_origin();

  std::byte* data_ = nullptr;
  std::int64_t bytes_;
  std::uint64_t version_ = 0;
  std::atomic<std::uint32_t> loans_made_ = 0;
  std::atomic<std::uint32_t> loans_ended_ = 0;
  Block block_;
  std::shared_ptr<void> owner_;
  std::shared_ptr<Storage> origin_;  ///< Set while this is a snapshot that still borrows its bytes.
  std::weak_ptr<Storage> snapshot_;
  /// Scalars are too common to send to the allocator.
  alignas(16) std::array<std::byte, 64> inline_;
};

}  // namespace ascus
