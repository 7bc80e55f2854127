#include "bindings.h"
#include "ops/interpolation.h"
#include "ops/located_maxima.h"
#include "ops/neural.h"
#include "ops/suppression.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {

void bind_windows(nb::module_& module) {
  module.def(
      "conv_transpose",
      [](const Tensor& x, const Tensor& weight, const Shape& spatial, const Ints& strides,
         const Ints& dilations, const Ints& before, const Ints& after, Dim groups) {
        return conv_transpose(x, weight, spatial, {strides, dilations, before, after}, groups);
      },
      "x"_a, "weight"_a, "spatial"_a, "strides"_a, "dilations"_a, "pad_before"_a, "pad_after"_a, "groups"_a);
  module.def(
      "conv",
      [](const Tensor& x, const Tensor& weight, const Ints& strides, const Ints& dilations,
         const Ints& before, const Ints& after,
         Dim groups) { return conv(x, weight, {strides, dilations, before, after}, groups); },
      "x"_a, "weight"_a, "strides"_a, "dilations"_a, "pad_before"_a, "pad_after"_a, "groups"_a = 1);
  module.def(
      "max_pool",
      [](const Tensor& x, const Shape& window, const Ints& strides, const Ints& dilations, const Ints& before,
         const Ints& after) { return max_pool(x, window, {strides, dilations, before, after}); },
      "x"_a, "window"_a, "strides"_a, "dilations"_a, "pad_before"_a, "pad_after"_a);
  module.def(
      "avg_pool",
      [](const Tensor& x, const Shape& window, const Ints& strides, const Ints& dilations, const Ints& before,
         const Ints& after, bool count_padding) {
        return avg_pool(x, window, {strides, dilations, before, after}, count_padding);
      },
      "x"_a, "window"_a, "strides"_a, "dilations"_a, "pad_before"_a, "pad_after"_a, "count_padding"_a);
  module.def(
      "max_pool_with_positions",
      [](const Tensor& x, const Shape& window, const Ints& strides, const Ints& dilations, const Ints& before,
         const Ints& after) {
        return max_pool_with_positions(x, window, {strides, dilations, before, after});
      },
      "x"_a, "window"_a, "strides"_a, "dilations"_a, "pad_before"_a, "pad_after"_a);
  module.def("interpolate", &interpolate, "x"_a, "images"_a, "points"_a);
  module.def("suppress", &suppress, "rows"_a, "candidates"_a, "threshold"_a, "limit"_a, "are_boxes"_a);
}

}  // namespace ascus::python
