#pragma once

#include <memory>

#include "core/backend.h"

namespace ascus {

/// What `preparation` makes of the operand at `address`, which lies in `storage`; null unless the same
/// contents have been asked for before. Weights that a step updates, and activations, thus never cost a copy.
/// It is kept with the storage until that is written. Unless it `fills` them, the bytes only take their room.
std::shared_ptr<const Block> prepared(const Preparation& preparation, Storage& storage, std::byte* address,
                                      bool fills = true);

/// Runs a kernel, or its faster form if the operand that it would prepare is at hand. `storage` is where
/// that operand lies; null if it is a temporary.
inline void run_kernel(const Kernel& kernel, std::byte** operands, std::byte* scratch, Storage* storage) {
  const Preparation* const preparation = storage != nullptr ? kernel.preparation() : nullptr;
  const auto block =
      preparation != nullptr ? prepared(*preparation, *storage, operands[preparation->input]) : nullptr;
  if (block) operands[preparation->input] = block->data();
  (block ? *preparation->consumer : kernel).run(operands, scratch);
}

/// Allocates what `run_kernel` would, and runs nothing.
inline void skip_kernel(const Kernel& kernel, std::byte** operands, Storage* storage) {
  if (const Preparation* const preparation = storage != nullptr ? kernel.preparation() : nullptr)
    prepared(*preparation, *storage, operands[preparation->input], false);
}

}  // namespace ascus
