#include "bind_alignment.h"

#include "casters.h"
#include "ops/alignment.h"

using namespace nanobind::literals;

namespace ascus::python {

void bind_alignment(nanobind::module_& module) {
  module.def("log_path_sums", &log_path_sums, "starts"_a, "moves"_a);
  module.def("edit_distance", &edit_distance, "a"_a, "b"_a, "a_lengths"_a, "b_lengths"_a);
}

}  // namespace ascus::python
