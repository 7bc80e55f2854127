#include "core/storage.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ascus {

Storage::Storage(std::int64_t bytes) : bytes_(bytes) {
  const bool fits_inline = std::cmp_less_equal(bytes, inline_.size());
  if (!fits_inline) block_ = Block(bytes);
  data_ = fits_inline ? inline_.data() : block_.data();
}

Storage::Storage(void* data, std::int64_t bytes, std::shared_ptr<void> owner)
    : data_(static_cast<std::byte*>(data)), bytes_(bytes), owner_(std::move(owner)) {}

std::shared_ptr<Storage> Storage::snapshot() {
  if (auto existing = snapshot_.lock(); existing && existing->origin_) return existing;
  auto frozen = std::make_shared<Storage>(data_, bytes_, nullptr);
  frozen->origin_ = shared_from_this();
  snapshot_ = frozen;
  return frozen;
}

void Storage::prepare_write() {
  pin();
  if (const auto frozen = snapshot_.lock()) frozen->pin();
  snapshot_.reset();
  ++version_;
}

std::shared_ptr<void> Storage::lend() {
  pin();
  ++loans_made_;
  return {data_, [self = shared_from_this()](void* /*data*/) { ++self->loans_ended_; }};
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
  block_ = Block(std::max<std::int64_t>(bytes_, 1));
  if (bytes_ > 0) std::memcpy(block_.data(), data_, bytes_);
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
