#pragma once

#include "core/primitive.h"
#include "ops/dividing.h"
#include "ops/window.h"

namespace ascus {

/// `avg_pool` as one node, for eager calls that nothing records. Its decomposition is a depthwise
/// convolution.
struct WindowMeans final : Composite {
  WindowMeans(Shape size, Sliding how, bool with_padding)
      : window(std::move(size)), sliding(std::move(how)), counts_padding(with_padding) {}
  std::string_view name() const override { return "avg_pool"; }
  Attributes attributes() const override;
  Tensors decompose(Inputs inputs) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_leading(inputs, results, 2);
  }

  Shape window;
  Sliding sliding;
  bool counts_padding;
};

}  // namespace ascus
