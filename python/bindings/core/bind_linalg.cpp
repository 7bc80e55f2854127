#include <nanobind/stl/string_view.h>

#include "bindings.h"
#include "casters.h"
#include "ops/assignment.h"
#include "ops/factor.h"
#include "ops/fourier.h"
#include "ops/norm.h"
#include "ops/solve.h"
#include "ops/spectral.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {

void bind_linalg(nb::module_& module) {
  module.def("vector_norm", &vector_norm, "x"_a, "order"_a, "axes"_a, "keepdims"_a);
  module.def("row_distances", &row_distances, "a"_a, "b"_a, "order"_a);

  module.def("cholesky", &cholesky, "a"_a);
  module.def("lu", &lu, "a"_a);
  module.def("qr", &qr, "a"_a, "complete"_a);
  module.def("householder_qr", &householder_qr, "a"_a);
  module.def("reflected", &reflected, "reflectors"_a, "scales"_a, "b"_a, "by_adjoint"_a);

  module.def("triangular_solve", &triangular_solve, "a"_a, "b"_a, "lower"_a, "unit"_a, "op"_a);
  module.def("solve", &solve, "a"_a, "b"_a, "op"_a);
  module.def("lu_solve", &lu_solve, "factors"_a, "pivots"_a, "b"_a, "of_adjoint"_a);
  module.def("row_order", &row_order, "pivots"_a, "count"_a);
  module.def("determinant", &determinant, "a"_a, "op"_a);
  module.def("log_determinant", &log_determinant, "a"_a, "op"_a);

  nb::enum_<SingularVectors>(module, "SingularVectors")
      .value("Omitted", SingularVectors::Omitted)
      .value("Reduced", SingularVectors::Reduced)
      .value("Full", SingularVectors::Full);
  module.def("svd", &svd, "a"_a, "vectors"_a);
  module.def("eigh", &eigh, "a"_a, "vectors"_a);
  module.def("eig", &eig, "a"_a, "vectors"_a);
  module.def("pseudo_inverse", &pseudo_inverse, "a"_a, "absolute"_a, "relative"_a);
  module.def("matrix_exp", &matrix_exp, "a"_a);
  module.def("matrix_log", &matrix_log, "a"_a);

  module.def("fourier", &fourier, "x"_a, "axis"_a, "inverse"_a, "scale"_a);
  module.def("fourier_from_real", &fourier_from_real, "x"_a, "axis"_a, "inverse"_a, "scale"_a);
  module.def("fourier_to_real", &fourier_to_real, "x"_a, "axis"_a, "length"_a, "inverse"_a, "scale"_a);
  module.def("cheapest_assignment", &cheapest_assignment, "costs"_a, "columns"_a);
}

}  // namespace ascus::python
