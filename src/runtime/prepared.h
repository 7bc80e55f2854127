#pragma once

#include <memory>

#include "core/backend.h"

namespace ascus {

/// What `preparation` makes of the operand at `address`, which lies in `storage`; null unless the same
/// contents have been asked for before. Weights that a step updates, and activations, thus never cost a copy.
/// It is kept with the storage until that is written.
std::shared_ptr<const Block> prepared(const Preparation& preparation, Storage& storage, std::byte* address);

/// Runs a kernel, or its faster form if the operand that it would prepare is at hand. `storage` is where
/// that operand lies; null if it is a temporary.
inline void run_kernel(const Kernel& kernel, std::byte** operands, std::byte* scratch, Storage* storage) {
  const Preparation* const preparation = storage != nullptr ? kernel.preparation() : nullptr;
  const auto block =
      preparation != nullptr ? prepared(*preparation, *storage, operands[preparation->input]) : nullptr;
  if (block) operands[preparation->input] = block->data();
  (block ? *preparation->consumer : kernel).run(operands, scratch);
}

}  // namespace ascus
