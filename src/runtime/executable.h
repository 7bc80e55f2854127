#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/backend.h"
#include "runtime/work.h"

namespace ascus {

class Replay;

/// A list of kernels over one planned arena, for inputs of fixed types and strides.
struct Executable {
  /// A place in one of the run's regions: its inputs, then the constants, the results and the arena.
  struct Address {
    std::int32_t region;
    std::int64_t offset;
  };

  struct Step {
    KernelPtr kernel;
    SmallVector<Address, 4> operands;
    std::int64_t scratch_offset = 0;
    /// The region of the operand that the kernel offers to prepare, if that is an input or a constant which
    /// the run leaves unchanged; else -1.
    std::int32_t steady_region = -1;
    std::string label;  ///< Only when kernels are being timed.
    WorkPtr work;
  };

  /// Allocates the results and nothing else. Inputs that are updated in place must be ready for writing.
  Tensors run(Inputs inputs) const;
  /// Runs the steps [first, last), given the address of each region.
  void launch(std::size_t first, std::size_t last, std::span<std::byte* const> regions, Inputs inputs) const;

  std::vector<Step> steps;
  std::vector<Tensor> constants;
  std::vector<Operand> results;
  std::int64_t arena_bytes = 0;
  std::vector<std::int32_t> updated;  ///< The inputs that are written.
  Device* device = active_device();
  std::shared_ptr<Replay> replay;  ///< Optional, and only on a device.
  /// Whether it is the decomposition of an eager op, which a profile shows as one.
  bool is_one_op = false;
};

}  // namespace ascus
