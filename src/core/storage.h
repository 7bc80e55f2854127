#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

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

  /// Makes `data()` fixed for good, so that it can be lent to NumPy.
  void pin();

 private:
  void copy_from_origin();

  std::byte* data_ = nullptr;
  std::int64_t bytes_;
  std::uint64_t version_ = 0;
  Block block_;
  std::shared_ptr<void> owner_;
  std::shared_ptr<Storage> origin_;  ///< Set while this is a snapshot that still borrows its bytes.
  std::weak_ptr<Storage> snapshot_;
  /// Scalars are too common to send to the allocator.
  alignas(16) std::array<std::byte, 64> inline_;
};

}  // namespace ascus
