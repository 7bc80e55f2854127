#pragma once

#include <vector>

#include "backends/cpu/gemm.h"
#include "backends/cpu/tile_code.h"
#include "backends/cpu/tiling.h"
#include "core/backend.h"

namespace ascus::cpu {

/// The tile interpreter: runs a fused kernel's code on one cache-sized tile after another.
class TileKernel final : public Kernel {
 public:
  /// `order` nests the loops. Folded outputs must be gapless in that order.
  TileKernel(const Fused& kernel, const Lowering& operands, const Axes& order);
  /// A kernel for `run_region`. Its domain has two axes, and it folds nothing.
  TileKernel(const Fused& kernel, const Lowering& operands);

  /// Computes one rectangle of the domain, on the calling thread. `operands` are those of the whole.
  void run_region(std::byte* const* operands, const Region& region) const;
  void run(std::byte* const* operands, std::byte* scratch) const override;
  std::int64_t scratch_bytes() const override { return splits_ * accumulator_bytes_; }
  bool may_overwrite(std::size_t input, std::size_t output) const override;

 private:
  class Frame;

  /// An operand, and how its tiles get in and out of registers.
  struct Stream {
    DType dtype;
    std::int64_t element_bytes;  ///< Of the accumulators, for a folded output.
    TransferFunction transfer = nullptr;
    FoldFunction fold = nullptr;
    Opcode folded_by = Opcode::Add;
    std::int64_t size = 0;
    std::int64_t accumulator_offset = 0;
  };

  TileKernel(const Fused& kernel, const Lowering& operands, const Axes* order);

  void start_folds(std::byte* scratch) const;
  void finish_folds(std::byte* const* operands, std::byte* scratch) const;

  std::size_t input_count_;
  TileCode code_;
  Tiling tiling_;
  ChainFunction run_chain_ = chain_runner();
  std::vector<Stream> streams_;
  std::int64_t accumulator_bytes_ = 0;
  /// Into how many parts each fold is cut. It depends on shapes alone, so sums do not depend on threads.
  std::int64_t splits_ = 1;
  std::int64_t grain_ = 1;  ///< In tiles.
};

}  // namespace ascus::cpu
