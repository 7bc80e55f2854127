#pragma once

#include "ops/dividing.h"
#include "ops/order.h"

namespace ascus {

/// `argmax` or `argmin` along an axis with elements, which is kept at size one. It does not take halves.
struct FirstExtreme final : Positions {
  FirstExtreme(std::int64_t along, bool of_largest) : axis(along), largest(of_largest) {}
  std::string_view name() const override { return largest ? "argmax" : "argmin"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  Types infer(Inputs inputs) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, {axis});
  }

  std::int64_t axis;
  bool largest;
};

}  // namespace ascus
