#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "data/transform.h"
#include "data/vision/resize.h"
#include "vision/bindings.h"

namespace nb = nanobind;

namespace ascus::python {

using std::int64_t;

void bind_geometry(nb::module_& module) {
  nb::enum_<data::Interpolation>(module, "Interpolation")
      .value("NEAREST", data::Interpolation::Nearest)
      .value("BILINEAR", data::Interpolation::Linear)
      .value("BICUBIC", data::Interpolation::Cubic)
      .value("AREA", data::Interpolation::Area);

  module.def("resize", [](const std::vector<int64_t>& size, data::Interpolation interpolation) {
    return data::on_one_column("Resize",
                               [=](const Tensor& image) { return data::resize(image, size, interpolation); });
  });
  module.def("resized_shape", [](int64_t height, int64_t width, const std::vector<int64_t>& size) {
    const Shape shape = data::resized_shape(height, width, size);
    return std::pair<int64_t, int64_t>(shape[0], shape[1]);
  });
}

}  // namespace ascus::python
