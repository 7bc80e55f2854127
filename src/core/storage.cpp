#include "core/storage.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>
#include <utility>

#include "core/fork.h"

namespace ascus {
namespace {

/// Reading moves bytes between the host and the device, and several threads may read at once.
std::mutex& residence_mutex = fork_safe_mutex(LockRank::Outer);
/// Likewise, taking a snapshot is a read.
std::mutex& snapshot_mutex = fork_safe_mutex(LockRank::Outer);

bool intersect(const std::byte* a, std::int64_t a_bytes, const std::byte* b, std::int64_t b_bytes) {
  return a != nullptr && b != nullptr && std::less()(a, b + b_bytes) && std::less()(b, a + a_bytes);
}

}  // namespace

Storage::Storage(std::int64_t bytes, Device* device) : bytes_(bytes) {
  if (device == nullptr || bytes == 0) {
    allocate_on_host();
  } else {
    replicate(*device, Block(bytes, device), true);
  }
}

Storage::Storage(void* data, std::int64_t bytes, std::shared_ptr<void> owner)
    : data_(static_cast<std::byte*>(data)), bytes_(bytes), owner_(std::move(owner)) {}

Storage::Storage(Device& device, std::byte* address, std::int64_t bytes) : bytes_(bytes) {
  if (bytes == 0) {
    allocate_on_host();
  } else {
    replicate(device, {}, true);
    replica_->address = address;
  }
}

Storage& Storage::holder() {
  Storage* storage = this;
  while (storage->origin_) storage = storage->origin_.get();
  return *storage;
}

void Storage::allocate_on_host() {
  const bool fits_inline = std::cmp_less_equal(bytes_, inline_.size());
  if (!fits_inline) block_ = Block(bytes_);
  data_ = fits_inline ? inline_.data() : block_.data();
}

void Storage::replicate(Device& device, Block block, bool is_ahead_of_host) {
  std::byte* const address = block.data();
  replica_ = std::make_unique<Replica>(Replica{device, std::move(block), address, is_ahead_of_host});
  has_replica_ = true;
}

std::byte* Storage::fetch() {
  if (origin_) return holder().fetch();
  if (!has_replica_) return data_;
  const std::lock_guard lock(residence_mutex);
  if (replica_->is_ahead_of_host) {
    if (data_ == nullptr) allocate_on_host();
    replica_->device.download(data_, replica_->address, bytes_);
    replica_->is_ahead_of_host = false;
    replica_->stamp = stamp();
  }
  return data_;
}

std::byte* Storage::send(Device& device) {
  if (origin_) return holder().send(device);
  if (bytes_ == 0) return nullptr;
  const std::lock_guard lock(residence_mutex);
  const std::optional<std::uint64_t> now = stamp();
  if (!replica_) {
    replicate(device, device.receive(data_, bytes_), false);
  } else if (!replica_->is_ahead_of_host && (!now || now != replica_->stamp)) {
    device.upload(replica_->address, data_, bytes_);
  }
  replica_->stamp = now;
  return replica_->address;
}

Device* Storage::sole_holder() {
  if (!is_on_device()) return nullptr;
  const std::lock_guard lock(residence_mutex);
  const Replica& replica = *holder().replica_;
  return replica.is_ahead_of_host ? &replica.device : nullptr;
}

bool Storage::overlaps(Storage& other) {
  const Storage& a = holder();
  const Storage& b = other.holder();
  return intersect(a.data_, a.bytes_, b.data_, b.bytes_) ||
         (a.replica_ && b.replica_ &&
          intersect(a.replica_->address, a.bytes_, b.replica_->address, b.bytes_));
}

std::shared_ptr<Storage> Storage::snapshot() {
  const std::lock_guard lock(snapshot_mutex);
  if (auto existing = snapshot_.lock(); existing && existing->origin_) return existing;
  auto frozen = std::make_shared<Storage>(data_, bytes_, nullptr);
  frozen->origin_ = shared_from_this();
  snapshot_ = frozen;
  return frozen;
}

void Storage::prepare_write(Device* writer) {
  pin();
  if (const auto frozen = snapshot_.lock()) frozen->pin();
  snapshot_.reset();
  // The write may leave some of the bytes as they are.
  data_on(writer);
  if (writer != nullptr && replica_) replica_->is_ahead_of_host = true;
  ++version_;
}

std::shared_ptr<void> Storage::lend() {
  pin();
  std::byte* const lent = data();
  ++loans_made_;
  return {lent, [self = shared_from_this()](void* /*data*/) { ++self->loans_ended_; }};
}

std::optional<std::uint64_t> Storage::stamp() const {
  if (origin_) return origin_->stamp();
  const std::uint32_t loans = loans_ended_;
  if (owner_ || loans != loans_made_) return std::nullopt;
  return version_ + loans;
}

void Storage::pin() {
  if (origin_) copy_from_origin();
}

void Storage::copy_from_origin() {
  if (Device* const device = sole_holder()) {
    Block block(bytes_, device);
    device->copy(block.data(), send(*device), bytes_);
    replicate(*device, std::move(block), true);
  } else {
    block_ = Block(std::max<std::int64_t>(bytes_, 1));
    if (bytes_ > 0) std::memcpy(block_.data(), holder().data_, bytes_);
  }
  origin_.reset();
  derived.reset();
  // Snapshots of this snapshot borrow the same bytes, and move with it.
  data_ = block_.data();
  for (auto borrower = snapshot_.lock(); borrower && borrower->origin_;
       borrower = borrower->snapshot_.lock()) {
    borrower->data_ = data_;
  }
}

}  // namespace ascus
