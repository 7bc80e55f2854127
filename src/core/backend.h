#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/primitive.h"

namespace ascus {

/// A tensor as a kernel sees it, less its address.
struct Operand {
  Type type;
  Strides strides;

  static Operand of(const Tensor& tensor) { return {tensor.type(), tensor.strides()}; }
};
using Operands = SmallVector<Operand, 4>;

class Kernel;
using KernelPtr = std::shared_ptr<const Kernel>;

/// Work on one input alone, such as packing a weight, that need not be repeated while the input is unchanged.
struct Preparation {
  std::size_t input;
  Signature format;  ///< Equal only where `producer` makes the same bytes of the same memory.
  std::int64_t bytes;
  KernelPtr producer;  ///< Its operands are the input and the prepared bytes.
  /// Takes the prepared bytes in the input's place. It gives the same bits as the kernel that offers it,
  /// and needs no more scratch memory.
  KernelPtr consumer;
};

/// Code for one primitive on fixed shapes and strides. It may run on several threads at once.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// `operands` has the addresses of the inputs, then of the outputs.
  virtual void run(std::byte* const* operands, std::byte* scratch) const = 0;
  virtual std::int64_t scratch_bytes() const { return 0; }
  /// Whether `output` may be given the address of `input`.
  virtual bool may_overwrite(std::size_t /*input*/, std::size_t /*output*/) const { return false; }
  virtual const Preparation* preparation() const { return nullptr; }
};

/// A request for a kernel, which the back end amends: this is how layouts are chosen.
struct Lowering {
  /// Their strides as they are. The back end replaces those it cannot use, and the caller makes a copy.
  Operands inputs;
  /// Empty strides, or those that would save the caller a copy. The back end sets gapless ones.
  Operands outputs;
};

/// A device's kernels.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Whether `lower` has a kernel for this composite. If not, it is decomposed.
  virtual bool accepts(const Composite& composite, Inputs inputs) const = 0;

  /// For any primitive but a view or a declined composite. At least one output has elements.
  virtual KernelPtr lower(const Primitive& primitive, Lowering& lowering) const = 0;

  /// A kernel that copies one operand to another of the same type, whatever their strides.
  virtual KernelPtr copier(const Operand& from, const Operand& to) const = 0;
};

/// The back end that evaluates, set by `initialize`.
const Backend& backend();
void set_backend(const Backend& chosen);

/// `backend().lower`, except that outputs with no elements need no kernel, and get null.
KernelPtr lower_unless_empty(const Primitive& primitive, Lowering& lowering);

/// Overwrites the elements of `to`, which may overlap `from`. Both are concrete, and of one type.
void copy_into(const Tensor& to, const Tensor& from);

/// A concrete tensor's elements in new storage, with the given gapless strides.
Tensor with_strides(const Tensor& tensor, const Strides& strides);

}  // namespace ascus
