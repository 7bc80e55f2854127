#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "data/random.h"
#include "data/transform.h"
#include "data/vision/boxes.h"
#include "data/vision/cutters.h"
#include "data/vision/decode.h"
#include "data/vision/image.h"
#include "data/vision/warp.h"
#include "vision/bindings.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using data::Corners;
using data::Cut;
using data::Cutter;
using data::Extent;
using data::Fill;
using data::Interpolation;
using data::Motion;
using data::Outside;
using data::Region;
using std::int64_t;

void bind_cuts(nb::module_& module) {
  nb::enum_<data::Mirror>(module, "Mirror")
      .value("NO", data::Mirror::No)
      .value("FLIP_LEFT_RIGHT", data::Mirror::LeftRight)
      .value("FLIP_TOP_BOTTOM", data::Mirror::TopBottom);
  nb::enum_<data::Columns>(module, "Columns")
      .value("ONE", data::Columns::One)
      .value("OF_ONE_SIZE", data::Columns::OfOneSize)
      .value("OF_ANY_SIZE", data::Columns::OfAnySize);

  nb::class_<Extent>(module, "Extent").def(nb::init<int64_t, int64_t>());
  nb::class_<Region>(module, "Region").def(nb::init<int64_t, int64_t, int64_t, int64_t>());
  nb::class_<Outside>(module, "Outside").def(nb::init<data::Border, Fill>());
  // What Pillow needs to make the cut, in its own order.
  nb::class_<Cut>(module, "Cut")
      .def_prop_ro("box",
                   [](const Cut& cut) {
                     const auto [top, left, height, width] = cut.region;
                     return data::Padding{left, top, left + width, top + height};
                   })
      .def_prop_ro("size", [](const Cut& cut) { return std::array{cut.size.width, cut.size.height}; })
      .def_ro("mirror", &Cut::mirror);
  nb::class_<Cutter>(module, "Cutter").def("choose", [](const Cutter& cutter, Extent image) {
    return cutter.choose(image);
  });

  module.def("resizer", data::resizer, nb::arg("sides"), nb::arg("interpolation").none());
  module.def("cropper", data::cropper);
  module.def("centre_cropper", data::centre_cropper);
  module.def("random_cropper", data::random_cropper);
  module.def("random_resized_cropper", data::random_resized_cropper);
  module.def("padder", data::padder);
  module.def("padder_to_size", data::padder_to_size, nb::arg("size"), nb::arg("offset").none(),
             nb::arg("outside"));
  module.def("flipper", data::flipper);

  module.def("cutting", data::cutting);
  module.def("cutting_with_boxes", data::cutting_with_boxes);
  module.def("augmenting_boxes", data::augmenting_boxes);
  module.def("slicing_patches", data::slicing_patches);
}

void bind_warps(nb::module_& module) {
  nb::class_<Motion>(module, "Motion")
      .def(nb::init<double, double, double, double, double, double>())
      .def_rw("shift_x", &Motion::shift_x)
      .def_rw("shift_y", &Motion::shift_y);
  module.def("drawn_motion", data::drawn_motion);
  module.def("pillow_matrix", data::pillow_matrix);
  module.def("perspective_matrix", data::perspective_matrix);

  module.def("affine", [](const std::string& name, Motion low, Motion high, Interpolation interpolation,
                          Fill fill) {
    return data::on_one_image(name, [=](const Tensor& image) {
      data::check_one_image(image);
      return data::affine(image, data::drawn_motion(low, high, data::extent_of(image)), interpolation, fill);
    });
  });
  module.def(
      "rotate",
      [](const std::string& name, data::Interval degrees, Interpolation interpolation, Fill fill, bool expand,
         std::optional<data::Point> centre, bool takes_batches) {
        return data::on_one_image(name, [=](const Tensor& image) {
          if (!takes_batches) data::check_one_image(image);
          const double angle = data::row_random().uniform(degrees[0], degrees[1]);
          return data::rotate(image, angle, interpolation, fill, expand, centre);
        });
      },
      nb::arg("name"), nb::arg("degrees"), nb::arg("interpolation"), nb::arg("fill"), nb::arg("expand"),
      nb::arg("centre").none(), nb::arg("takes_batches"));
  module.def("perspective", [](const Corners& from, const Corners& to, Interpolation interpolation) {
    return data::on_one_image("Perspective", [=](const Tensor& image) {
      data::check_one_image(image);
      return data::perspective(image, from, to, interpolation);
    });
  });
}

void bind_codecs(nb::module_& module) {
  nb::enum_<data::Colours>(module, "Colours")
      .value("UNCHANGED", data::Colours::AsStored)
      .value("GRAYSCALE", data::Colours::Grey)
      .value("COLOR", data::Colours::Rgb);
  nb::enum_<data::ImageFormat>(module, "ImageFormat")
      .value("JPEG", data::ImageFormat::Jpeg)
      .value("PNG", data::ImageFormat::Png);
  module.def("decoding", data::decoding);
  module.def("decoding_a_cut", data::decoding_a_cut);
  module.def("encoding", data::encoding);
}

}  // namespace

void bind_geometry(nb::module_& module) {
  nb::enum_<Interpolation>(module, "Interpolation")
      .value("NEAREST", Interpolation::Nearest)
      .value("BILINEAR", Interpolation::Linear)
      .value("BICUBIC", Interpolation::Cubic)
      .value("AREA", Interpolation::Area)
      .value("PILCUBIC", Interpolation::PillowCubic)
      .value("ANTIALIAS", Interpolation::Lanczos);
  bind_cuts(module);
  bind_warps(module);
  bind_codecs(module);
}

}  // namespace ascus::python
