#pragma once

#include "core/backend.h"
#include "kernel/banding.h"
#include "kernel/fused.h"
#include "kernel/layouts.h"
#include "ops/check.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/gather_family.h"
#include "ops/order.h"
#include "ops/random.h"
#include "ops/scan.h"
#include "ops/window_family.h"

// One function for each primitive that has a CPU kernel, with the contract of Backend::lower.

namespace ascus::cpu {

KernelPtr lower(const Fused& primitive, Lowering& lowering);
KernelPtr lower(const Banded& primitive, Lowering& lowering);
KernelPtr lower(const Dot& primitive, Lowering& lowering);
KernelPtr lower(const Conv& primitive, Lowering& lowering);
KernelPtr lower(const MaxPool& primitive, Lowering& lowering);
KernelPtr lower(const Unpool& primitive, Lowering& lowering);
KernelPtr lower(const Gather& primitive, Lowering& lowering);
KernelPtr lower(const Scatter& primitive, Lowering& lowering);
KernelPtr lower(const UpdateSlice& primitive, Lowering& lowering);
KernelPtr lower(const Concatenate& primitive, Lowering& lowering);
KernelPtr lower(const Recurrence& primitive, Lowering& lowering);
KernelPtr lower(const ArgSort& primitive, Lowering& lowering);
KernelPtr lower(const RunningExtreme& primitive, Lowering& lowering);
KernelPtr lower(const SearchSorted& primitive, Lowering& lowering);
KernelPtr lower(const Random& primitive, Lowering& lowering);
KernelPtr lower(const Iota& primitive, Lowering& lowering);
KernelPtr lower(const Check& primitive, Lowering& lowering);

KernelPtr copier(const Operand& from, const Operand& to);

/// A kernel from a function of `(std::byte* const* operands, std::byte* scratch)`.
template <class Function>
KernelPtr make_kernel(Function function, std::int64_t scratch_bytes = 0) {
  struct Wrapped final : Kernel {
    Wrapped(Function body, std::int64_t bytes) : function(std::move(body)), scratch(bytes) {}
    void run(std::byte* const* operands, std::byte* memory) const override { function(operands, memory); }
    std::int64_t scratch_bytes() const override { return scratch; }

    Function function;
    std::int64_t scratch;
  };
  return std::make_shared<Wrapped>(std::move(function), scratch_bytes);
}

template <class T>
T* elements(std::byte* address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace ascus::cpu
