#pragma once

#include <optional>
#include <vector>

#include "core/backend.h"
#include "core/scalar.h"

namespace ascus {

/// The loop-level IR: one scalar program, run at every point of `domain`. Inputs broadcast to the
/// domain; each output takes one value of the program, either at every point or folded along the
/// axes where its shape is 1. Fusion runs after every transform, so nothing differentiates or maps it.
class Fused final : public Source {
 public:
  struct Output {
    std::int32_t value;
    Type type;
    std::optional<Opcode> fold;
  };

  /// The kernel for one elementwise or reduce primitive; null for any other.
  static std::shared_ptr<Fused> of(const Primitive& primitive, const Operands& inputs, const Type& result);

  std::string_view name() const override { return "fused"; }
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override;

  Shape domain;
  ScalarProgram program;
  std::vector<Output> outputs;
};

}  // namespace ascus
