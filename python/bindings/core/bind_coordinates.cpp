#include "bindings.h"
#include "ops/coordinates.h"
#include "ops/diagonal.h"
#include "ops/scatter_into.h"

using namespace nanobind::literals;

namespace ascus::python {

void bind_coordinates(nanobind::module_& module) {
  module.def(
      "diagonal",
      [](const VariablePtr& x, std::int64_t offset) {
        return Variable::view_of(x, [offset](const Tensor& value) { return diagonal(value, offset); });
      },
      "x"_a, "offset"_a);
  module.def("with_diagonal", &with_diagonal, "x"_a, "values"_a, "offset"_a);
  module.def("eye", &eye, "rows"_a, "columns"_a, "dtype"_a);
  module.def("flat_positions", &flat_positions, "coordinates"_a, "shape"_a, "allows_negative"_a);
  module.def(
      "scatter_into",
      [](const VariablePtr& target, const Shape& shape, const Tensor& indices, const Tensor& updates,
         ScatterMode mode, std::int64_t axis) { scatter_into(*target, shape, indices, updates, mode, axis); },
      "target"_a, "shape"_a, "indices"_a, "updates"_a, "mode"_a, "axis"_a);
  module.def("sparse_product", &sparse_product, "rows"_a, "columns"_a, "values"_a, "dense"_a, "row_count"_a);
}

}  // namespace ascus::python
