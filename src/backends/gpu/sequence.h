#pragma once

#include <functional>
#include <vector>

#include "core/backend.h"

namespace ascus::gpu {

/// A kernel that runs others in turn, on its own operands and on temporaries in its scratch memory.
class Sequence final : public Kernel {
 public:
  struct Place {
    static constexpr std::int64_t kScratch = -1;

    /// An operand, by its position.
    Place(std::size_t position) : operand(static_cast<std::int64_t>(position)) {}
    Place(int position) : operand(position) {}
    Place operator+(std::int64_t bytes) const {
      Place moved = *this;
      moved.offset += bytes;
      return moved;
    }

    std::int64_t operand;
    std::int64_t offset = 0;
  };

  Place temporary(std::int64_t bytes);
  Place temporary(const Type& type) { return temporary(byte_count(type)); }
  void add(KernelPtr kernel, std::vector<Place> operands);
  /// Copies between operands of one shape, converting if their dtypes differ. Nothing is copied onto itself.
  void copy(const Operand& from, Place source, const Operand& to, Place target);
  void allow_overwrite(std::size_t input, std::size_t output) { overwrites_.emplace_back(input, output); }

  void run(std::byte* const* operands, std::byte* scratch) const override;
  std::int64_t scratch_bytes() const override { return temporary_bytes_ + inner_scratch_bytes_; }
  bool may_overwrite(std::size_t input, std::size_t output) const override;
  bool only_queues() const override;

 private:
  struct Step {
    KernelPtr kernel;
    std::vector<Place> operands;
    bool is_idle_in_place = false;
  };

  std::vector<Step> steps_;
  std::vector<std::pair<std::size_t, std::size_t>> overwrites_;
  std::int64_t temporary_bytes_ = 0;
  std::int64_t inner_scratch_bytes_ = 0;
};

/// The kernel that `lower` makes for Float32, with the half operands converted on the way in and out. It must
/// leave the strides as they are.
KernelPtr in_single(const Lowering& lowering, const std::function<KernelPtr(const Lowering&)>& lower);

}  // namespace ascus::gpu
