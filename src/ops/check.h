#pragma once

#include <string>

#include "core/primitive.h"

namespace ascus {

/// `value`, provided that the Bool scalar `condition` holds when the op runs; otherwise a RuntimeError.
Tensor checked(const Tensor& value, const Tensor& condition, std::string message);

/// Takes a Bool scalar, and gives true or throws.
struct Check final : Primitive {
  explicit Check(std::string complaint) : message(std::move(complaint)) {}
  std::string_view name() const override { return "check"; }
  Attributes attributes() const override { return {{"message", message}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  bool may_fail() const override { return true; }
  bool is_differentiable() const override { return false; }
  Tensors vjp(const Backward& /*backward*/) const override { return Tensors(1); }
  Tensors batch(const Batch& batch) const override;

  std::string message;
};

}  // namespace ascus
