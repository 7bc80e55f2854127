#pragma once

#include "backends/gpu/driver.h"
#include "backends/gpu/sequence.h"
#include "kernel/fused.h"
#include "ops/attention.h"
#include "ops/coordinates.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/first_extreme.h"
#include "ops/gather_family.h"
#include "ops/random.h"
#include "ops/scan.h"
#include "ops/special_family.h"
#include "ops/window_family.h"

// One function for each primitive that has a GPU kernel, with the contract of Backend::lower. Any of them may
// throw Unsupported.

namespace ascus::gpu {

KernelPtr lower(const Fused& primitive, Lowering& lowering);
KernelPtr lower(const RoutineCall& primitive, Lowering& lowering);
KernelPtr lower(const Dot& primitive, Lowering& lowering);
KernelPtr lower(const Dense& primitive, Lowering& lowering);
KernelPtr lower(const Attention& primitive, Lowering& lowering);
KernelPtr lower(const AttentionGradient& primitive, Lowering& lowering);
KernelPtr lower(const Conv& primitive, Lowering& lowering);
KernelPtr lower(const MaxPool& primitive, Lowering& lowering);
KernelPtr lower(const Unpool& primitive, Lowering& lowering);
KernelPtr lower(const Gather& primitive, Lowering& lowering);
KernelPtr lower(const Scatter& primitive, Lowering& lowering);
KernelPtr lower(const FlatPositions& primitive, Lowering& lowering);
KernelPtr lower(const UpdateSlice& primitive, Lowering& lowering);
KernelPtr lower(const Concatenate& primitive, Lowering& lowering);
KernelPtr lower(const Recurrence& primitive, Lowering& lowering);
KernelPtr lower(const ArgSort& primitive, Lowering& lowering);
KernelPtr lower(const FirstExtreme& primitive, Lowering& lowering);
KernelPtr lower(const RunningExtreme& primitive, Lowering& lowering);
KernelPtr lower(const SearchSorted& primitive, Lowering& lowering);
KernelPtr lower(const Random& primitive, Lowering& lowering);
KernelPtr lower(const Iota& primitive, Lowering& lowering);

/// Whether the driver has a kernel for this Attention or AttentionGradient.
bool has_attention_kernel(Inputs inputs, bool is_gradient);

/// A fused kernel on exactly these operands, with its axes walked in `order`. An output's dtype may differ
/// from its value's, and a folded one must be gapless.
KernelPtr fused_kernel(const Fused& kernel, const Lowering& operands, const Axes& order);
/// `from` broadcasts to the shape of `to`, and may have another dtype.
KernelPtr copier(const Operand& from, const Operand& to);
KernelPtr filler(const Operand& to, double value);
/// Folds the first axis of a row-major `[count, size]` into a row-major `[size]`.
KernelPtr folder(Opcode fold, DType from, DType to, std::int64_t count, std::int64_t size);

KernelPtr multiply(const Product& product);

/// Lines of `padded` items, in two temporaries: UInt64 keys, and the UInt32 position that each came from.
struct SortedLines {
  /// Room for `lines` lines of at least `length` items.
  SortedLines(Sequence& sequence, std::int64_t lines, std::int64_t length);
  /// Adds the steps that sort each line by key, and by position among equals.
  void sort(Sequence& sequence) const;

  std::int64_t padded;
  std::int64_t count;
  Sequence::Place keys;
  Sequence::Place positions;
};

}  // namespace ascus::gpu
