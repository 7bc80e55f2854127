#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/division.h"
#include "core/tensor.h"

namespace ascus {

using Types = SmallVector<Type, 1>;
/// One flag per operand.
using Mask = SmallVector<bool, 16>;

/// A typed setting of a primitive. Printing and equality both come from these.
struct Attribute {
  std::string_view name;
  std::variant<bool, std::int64_t, double, DType, Ints, Dim, Shape, std::string> value;
};
using Attributes = SmallVector<Attribute, 2>;

/// The values that a derivative reads. A tape keeps only these; the rest arrive as placeholders.
enum class Saves : std::uint8_t { Nothing, Operands, Results, Both };

/// One recorded application of a primitive, as its derivative sees it.
struct Backward {
  Inputs inputs;
  Inputs outputs;
  Inputs cotangents;   ///< One per output. At least one is present; an absent one is zero.
  const Mask& wanted;  ///< The inputs whose gradients will be used.

  const Tensor& cotangent() const { return cotangents[0]; }
};

/// A primitive's operands under vmap. Mapped ones carry the mapped axis first.
struct Batch {
  Inputs inputs;
  const Mask& mapped;
  Dim size;
};

class Primitive;
class Composite;
class Sizes;
class View;
using PrimitivePtr = std::shared_ptr<const Primitive>;

/// An operation with all its rules. Instances are immutable, and shared by tapes and graphs.
class Primitive : public std::enable_shared_from_this<Primitive> {
 public:
  virtual ~Primitive() = default;

  virtual std::string_view name() const = 0;
  /// Everything besides the name that tells this primitive from another.
  virtual Attributes attributes() const { return {}; }

  /// The type and shape rule. It raises the user's error for operands that do not fit.
  virtual Types infer(Inputs inputs) const = 0;

  /// One gradient per input, absent where it is zero or unwanted. Written in ops, so that it
  /// differentiates again.
  virtual Tensors vjp(const Backward& backward) const = 0;
  virtual Saves saves() const { return Saves::Operands; }
  /// False where no gradient ever passes, so that tapes need not follow the results.
  virtual bool is_differentiable() const { return true; }

  /// The results for a batch of operands, each with the mapped axis first.
  virtual Tensors batch(const Batch& batch) const = 0;

  /// The sharding rule. With none, as here, a composite is decomposed, and anything else runs whole on every
  /// rank.
  virtual std::optional<Division> divide(Inputs /*inputs*/, const Types& /*results*/) const {
    return std::nullopt;
  }
  /// Computes one rank's share. Overridden where the settings speak of sizes or positions.
  virtual Tensors apply_to(const Slices& slices) const;

  /// Whether its kernel may throw for some values. No state is overwritten until all such have run.
  virtual bool may_fail() const { return false; }
  /// Whether it starts work that goes on beside the graph's, and so should run as soon as its operands exist.
  virtual bool is_urgent() const { return false; }
  /// Whether `vjp` runs a user's code, which may read anything, and so must not be traced ahead of time.
  virtual bool has_opaque_derivative() const { return false; }

  /// This primitive with numbers for its symbolic sizes. Null, as here, if it holds no Dim.
  virtual PrimitivePtr resized(const Sizes& /*sizes*/) const { return nullptr; }

  /// Every eager op asks these, and `dynamic_cast` is slow to say no.
  virtual const View* as_view() const { return nullptr; }
  virtual const Composite* as_composite() const { return nullptr; }
};

/// A primitive that makes data from its settings: nothing is differentiated or mapped through it.
class Source : public Primitive {
 public:
  bool is_differentiable() const final { return false; }
  Tensors vjp(const Backward& backward) const final { return Tensors(backward.inputs.size()); }
  Tensors batch(const Batch& batch) const final;
};

/// Where a view's elements lie, relative to its operand's first element.
struct Placement {
  Strides strides;
  std::int64_t offset = 0;
};

/// A primitive whose results share the storage of its one operand.
class View : public Primitive {
 public:
  Saves saves() const override { return Saves::Nothing; }
  const View* as_view() const final { return this; }

  /// Places result `index`; nothing if the operand must first be made row-major.
  virtual std::optional<Placement> place(const Shape& shape, const Strides& strides,
                                         std::size_t index) const = 0;
};

/// A function of other primitives that stays one named node. A back end runs it with a kernel of
/// its own, or declines and gets the decomposition. Every rule follows from `decompose`.
class Composite : public Primitive {
 public:
  /// A forward pass that returns residuals after its `output_count` results, and the backward pass
  /// that reads them. That one depends on which cotangents are present. It takes the inputs, all
  /// that `forward` returned and those cotangents, and returns the wanted gradients.
  struct Passes {
    PrimitivePtr forward;
    std::size_t output_count;
    std::function<PrimitivePtr(const Mask& present)> backward;
  };

  /// When the decomposition runs.
  enum class Staging : std::uint8_t {
    Traced,    ///< Once for each signature, on abstract operands; what it records is compiled.
    Inline,    ///< The same in a graph, but eagerly at every call: it is not worth compiling.
    Deferred,  ///< At every call, even in a graph, because it reads its operands' values.
  };

  virtual Tensors decompose(Inputs inputs) const = 0;
  const Composite* as_composite() const final { return this; }
  virtual Staging staging() const { return Staging::Traced; }
  bool may_fail() const override { return staging() == Staging::Deferred; }

  Types infer(Inputs inputs) const override;
  /// Returning no tensors at all, as here, asks for the derivative of the decomposition.
  Tensors vjp(const Backward& /*backward*/) const override { return {}; }
  /// Overridden where the forward pass is too costly for the backward pass to repeat.
  virtual std::optional<Passes> split(Inputs /*inputs*/, const Mask& /*wanted*/) const {
    return std::nullopt;
  }
  /// Returning no tensors at all, as here, asks for the decomposition to be mapped.
  Tensors batch(const Batch& /*batch*/) const override { return {}; }
};

}  // namespace ascus
