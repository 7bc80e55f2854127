#include <nanobind/stl/vector.h>

#include "data/transform.h"
#include "data/vision/pixels.h"
#include "vision/bindings.h"

namespace ascus::python {

void bind_pixels(nanobind::module_& module) {
  module.def("rescale", [](float scale, float shift) {
    return data::on_one_column("Rescale",
                               [=](const Tensor& image) { return data::rescale(image, scale, shift); });
  });
  module.def("normalize",
             [](const std::vector<float>& mean, const std::vector<float>& deviation, bool is_hwc) {
               return data::on_one_column("Normalize", [=](const Tensor& image) {
                 return data::normalize(image, mean, deviation, is_hwc);
               });
             });
  module.def("hwc_to_chw", [] { return data::on_one_column("HWC2CHW", data::channels_first); });
}

}  // namespace ascus::python
