#pragma once

#include "core/primitive.h"

namespace ascus {

/// An op that involves other ranks, and so runs exactly once at every call, in program order. Its first
/// operand and result are the token of `effects_token`, which subclasses never see.
class Ordered : public Composite {
 public:
  Tensors operator()(Inputs operands) const;

  Staging staging() const final { return Staging::Deferred; }
  Saves saves() const override { return Saves::Nothing; }
  /// The derivative takes the token too.
  bool has_opaque_derivative() const final { return true; }
  Types infer(Inputs inputs) const final;
  Tensors decompose(Inputs inputs) const final;
  Tensors vjp(const Backward& backward) const final;
  Tensors batch(const Batch& batch) const final;

 protected:
  virtual Types result_types(Inputs operands) const = 0;
  /// On concrete operands.
  virtual Tensors run(Inputs operands) const = 0;
  /// Every cotangent is present, and every gradient must be computed, wanted or not: a peer may want its own.
  virtual Tensors pull_back(Inputs operands, Inputs cotangents) const = 0;
};

}  // namespace ascus
