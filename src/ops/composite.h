#pragma once

#include <functional>

#include "core/primitive.h"

namespace ascus {

using Decomposition = std::function<Tensors(Inputs)>;
/// May return no tensors, to fall back on the derivative of the decomposition.
using BetterDerivative = std::function<Tensors(const Backward&)>;

/// Applies a composite defined on the spot. `name` is a string literal, and `attributes` must list
/// all that the two functions capture: equal names and attributes mean equal functions.
Tensors composite(std::string_view name, Attributes attributes, Inputs inputs, Decomposition decomposition,
                  BetterDerivative derivative = nullptr);

/// Throws TypeError, in the name of `op`, unless `x` is floating.
void require_floating(const Tensor& x, std::string_view op);

}  // namespace ascus
