#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/primitive.h"
#include "core/signature.h"

namespace ascus {

/// The bytes that hold a tensor's elements, of which `before` come before the element at index zero.
struct Reach {
  std::int64_t before = 0;
  std::int64_t bytes = 0;
};

/// A tensor as a kernel sees it, less its address.
struct Operand {
  Type type;
  Strides strides;

  static Operand of(const Tensor& tensor) { return {tensor.type(), tensor.strides()}; }
  Reach reach() const;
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
  /// Whether it does nothing but queue work on a device, and the same work whenever its addresses are.
  virtual bool only_queues() const { return false; }
};

/// A request for a kernel, which the back end amends: this is how layouts are chosen.
struct Lowering {
  /// Their strides as they are. The back end replaces those it cannot use, and the caller makes a copy.
  Operands inputs;
  /// Empty strides, or those that would save the caller a copy. The back end sets gapless ones.
  Operands outputs;
};

/// What `lower_known` makes of `primitive`, as whichever of the `Known` types it is; null if it is none.
template <class... Known>
KernelPtr lower_one_of(const Primitive& primitive, const auto& lower_known) {
  KernelPtr kernel;
  const auto attempt = [&](const auto* known) { return known != nullptr && (kernel = lower_known(*known)); };
  return (attempt(dynamic_cast<const Known*>(&primitive)) || ...) ? kernel : nullptr;
}

/// A device's kernels.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Where its kernels' operands and scratch memory lie; null for the host.
  virtual Device* device() const { return nullptr; }

  /// Whether `lower` has a kernel for this composite. If not, it is decomposed.
  virtual bool accepts(const Composite& composite, Inputs inputs) const = 0;

  /// For any primitive but a view or a declined composite. At least one output has elements.
  virtual KernelPtr lower(const Primitive& primitive, Lowering& lowering) const = 0;

  /// A kernel that copies one operand to another of the same type, whatever their strides.
  virtual KernelPtr copier(const Operand& from, const Operand& to) const = 0;
};

/// The back end that evaluates, set by `initialize`.
const Backend& backend();
/// Choosing the same one again has its kernels made anew, as a change in its settings requires.
void set_backend(const Backend& chosen);

namespace detail {
extern std::atomic<std::int64_t> backend_epoch;
}  // namespace detail
/// Counts the calls of `set_backend`. It belongs in the key of whatever holds kernels.
inline std::int64_t backend_epoch() { return detail::backend_epoch.load(std::memory_order_relaxed); }

/// `backend().lower`, except that outputs with no elements need no kernel, and get null.
KernelPtr lower_unless_empty(const Primitive& primitive, Lowering& lowering);

/// Overwrites the elements of `to`, which may overlap `from`. Both are concrete, and of one type.
void copy_into(const Tensor& to, const Tensor& from);

/// A concrete tensor's elements in new storage, with the given gapless strides.
Tensor with_strides(const Tensor& tensor, const Strides& strides);
Tensor row_major_copy(const Tensor& tensor);

/// A concrete tensor's elements in new row-major storage on the host. No others leave the device.
Tensor copy_to_host(const Tensor& tensor);

}  // namespace ascus
