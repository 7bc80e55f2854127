#include "bindings.h"
#include "casters.h"
#include "ops/sampling.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {

void bind_sampling(nb::module_& module) {
  module.def("random_gamma", &random_gamma, "key"_a, "shape"_a, "alpha"_a);
  module.def("random_poisson", &random_poisson, "key"_a, "shape"_a, "rate"_a);
  module.def("random_normal_between", &random_normal_between, "key"_a, "shape"_a, "low"_a, "high"_a);
  module.def("random_integers", &random_integers, "key"_a, "shape"_a, "low"_a, "last"_a);
}

}  // namespace ascus::python
