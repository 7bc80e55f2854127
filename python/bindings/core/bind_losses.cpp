#include "bindings.h"
#include "casters.h"
#include "ops/alignment.h"
#include "ops/losses.h"

using namespace nanobind::literals;

namespace ascus::python {

void bind_losses(nanobind::module_& module) {
  module.def("smooth_l1", &smooth_l1, "x"_a, "target"_a, "width"_a);
  module.def(
      "logistic_loss",
      [](const Tensor& x, const Tensor& target, const MaybeTensor& positive_weight) {
        return logistic_loss(x, target, positive_weight);
      },
      "x"_a, "target"_a, "positive_weight"_a.none());
  module.def("log_path_sums", &log_path_sums, "starts"_a, "moves"_a);
  module.def("edit_distance", &edit_distance, "a"_a, "b"_a, "a_lengths"_a, "b_lengths"_a);
}

}  // namespace ascus::python
