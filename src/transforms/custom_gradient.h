#pragma once

#include <memory>

#include "core/primitive.h"

namespace ascus {

/// A derivative that stands in for whatever computed some results.
class GradientRule : public std::enable_shared_from_this<GradientRule> {
 public:
  virtual ~GradientRule() = default;
  /// As `Primitive::vjp`, but every cotangent is present.
  virtual Tensors operator()(const Backward& backward) const = 0;
  /// As `Primitive::has_opaque_derivative`.
  virtual bool is_opaque() const = 0;
  virtual std::shared_ptr<const GradientRule> resized(const Sizes& /*sizes*/) const {
    return shared_from_this();
  }
};

/// `results` as they are, but differentiated by `rule` as a function of `operands`.
Tensors with_gradient(Inputs operands, Inputs results, std::shared_ptr<const GradientRule> rule);

}  // namespace ascus
