#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "common/numpy.h"
#include "data/random.h"
#include "data/vision/colour.h"
#include "data/vision/erase.h"
#include "data/vision/filter.h"
#include "data/vision/image.h"
#include "data/vision/mix.h"
#include "data/vision/pixel_table.h"
#include "data/vision/pixels.h"
#include "data/vision/policy.h"
#include "data/vision/tone.h"
#include "vision/bindings.h"

namespace nb = nanobind;

namespace ascus::python {
namespace {

using data::on_images;
using data::on_one_image;
using data::Row;
using data::row_random;
using std::int64_t;
using Floats = std::vector<float>;
using Name = const std::string&;
using Pair = std::array<double, 2>;

void bind_scales(nb::module_& module) {
  module.def("rescale", [](float scale, float shift) {
    return data::fusable(
        on_one_image("Rescale", [=](const Tensor& image) { return data::rescale(image, scale, shift); }), {});
  });
  module.def("normalize", [](Name name, const Floats& mean, const Floats& deviation, bool is_hwc) {
    const auto normalize = [=](const Tensor& image) {
      return data::normalize(image, mean, deviation, is_hwc);
    };
    return data::fusable(on_one_image(name, normalize),
                         {.channels = std::ssize(mean), .takes_planes = !is_hwc});
  });
  module.def("add_zero_channel", [](bool is_hwc) {
    return on_one_image("NormalizePad",
                        [=](const Tensor& image) { return data::with_zero_channel(image, is_hwc); });
  });
  module.def("hwc_to_chw", [] {
    return data::fusable(on_one_image("HWC2CHW", data::channels_first), {.makes_planes = true});
  });
  module.def("to_tensor", [] {
    return data::tabulated(on_one_image("ToTensor", data::as_unit_planes), {.makes_planes = true});
  });
  module.def("linear_transformation", [](nb::handle matrix, nb::handle mean) {
    return on_one_image("LinearTransformation",
                        [matrix = copy_from_numpy(matrix.ptr()), mean = copy_from_numpy(mean.ptr())](
                            const Tensor& image) { return data::linearly_transformed(image, matrix, mean); });
  });
}

void bind_colour(nb::module_& module) {
  using data::Adjustment;
  nb::enum_<Adjustment>(module, "Adjustment")
      .value("BRIGHTNESS", Adjustment::Brightness)
      .value("CONTRAST", Adjustment::Contrast)
      .value("SATURATION", Adjustment::Saturation)
      .value("HUE", Adjustment::Hue)
      .value("SHARPNESS", Adjustment::Sharpness);
  nb::class_<data::AdjustmentRange>(module, "AdjustmentRange").def(nb::init<Adjustment, double, double>());
  module.def("draw_adjustments", data::drawn);
  module.def("adjust", [](Name name, const std::vector<data::AdjustmentRange>& ranges) {
    return on_one_image(name, [=](Tensor image) {
      data::check_one_image(image);
      for (const auto& [adjustment, amount] : data::drawn(ranges))
        image = data::adjusted(image, adjustment, amount);
      return image;
    });
  });
  module.def("relight", [](double deviation) {
    return on_one_image("RandomLighting", [=](const Tensor& image) { return data::relit(image, deviation); });
  });
  module.def("convert_colour", [](int code) {
    return on_one_image("ConvertColor", [=](const Tensor& image) { return data::converted(image, code); });
  });
  module.def("grey", [](Name name, int64_t channels) {
    return on_one_image(name, [=](const Tensor& image) { return data::greyed(image, channels); });
  });
  module.def("rgb_to_hsv", [](bool is_hwc) {
    return on_one_image("RgbToHsv", [=](const Tensor& image) { return data::rgb_to_hsv(image, is_hwc); });
  });
  module.def("hsv_to_rgb", [](bool is_hwc) {
    return on_one_image("HsvToRgb", [=](const Tensor& image) { return data::hsv_to_rgb(image, is_hwc); });
  });
  module.def("gaussian_blur", [](std::array<int, 2> kernel, Pair deviation) {
    return on_one_image("GaussianBlur",
                        [=](const Tensor& image) { return data::gaussian_blur(image, kernel, deviation); });
  });
}

void bind_tone(nb::module_& module) {
  module.def("invert", [] { return on_one_image("Invert", data::inverted); });
  module.def("equalize", [] { return on_one_image("Equalize", data::equalized); });
  module.def("auto_contrast", [](double cutoff, const std::vector<std::uint8_t>& ignored) {
    return on_one_image("AutoContrast",
                        [=](const Tensor& image) { return data::stretched(image, cutoff, ignored); });
  });
  module.def("adjust_gamma", [](double gamma, double gain) {
    return on_one_image("AdjustGamma",
                        [=](const Tensor& image) { return data::gamma_corrected(image, gamma, gain); });
  });
  module.def("posterize", [](Name name, int64_t fewest, int64_t most) {
    return on_one_image(name, [=](const Tensor& image) {
      return data::posterized(image, fewest == most ? most : row_random().integer(fewest, most));
    });
  });
  module.def("solarize", [](double low, double high) {
    return on_one_image("Solarize", [=](const Tensor& image) { return data::solarized(image, low, high); });
  });
  module.def("random_solarize", [](int64_t low, int64_t high) {
    return on_one_image("RandomSolarize", [=](const Tensor& image) {
      const auto one = static_cast<double>(row_random().integer(low, high));
      const auto other = static_cast<double>(row_random().integer(low, high));
      return data::solarized(image, std::min(one, other), one == other ? 255 : std::max(one, other));
    });
  });
}

void bind_erasing_and_mixing(nb::module_& module) {
  using Colour = const std::vector<double>&;
  module.def("erase", [](int64_t top, int64_t left, int64_t height, int64_t width, Colour colour) {
    return on_one_image("Erase", [=](const Tensor& image) {
      return data::erased(image, {top, left, height, width}, colour, true);
    });
  });
  module.def("cut_out", [](Name name, int64_t side, int64_t count, bool is_hwc, bool is_centred) {
    return on_one_image(
        name, [=](const Tensor& image) { return data::cut_out(image, side, count, is_hwc, is_centred); });
  });
  module.def("random_erasing", [](Pair share, Pair ratio, Colour colour, int64_t attempts) {
    return on_one_image("RandomErasing", [=](const Tensor& image) {
      return data::randomly_erased(image, share, ratio, colour, attempts);
    });
  });
  module.def("mix_up_batch", [](double alpha) {
    return on_images("MixUpBatch", [=](const Row& row) { return data::mixed_up(row, alpha); });
  });
  module.def("cut_mix_batch", [](double alpha, double probability, bool is_hwc) {
    return on_images("CutMixBatch",
                     [=](const Row& row) { return data::cut_mixed(row, alpha, probability, is_hwc); });
  });
  module.def("mix_up", [](double alpha, int64_t count) {
    return on_images("MixUp", [=](const Row& row) { return data::mixed_pairwise(row, alpha, count); });
  });
}

void bind_policies(nb::module_& module) {
  using data::Sampling;
  nb::class_<Sampling>(module, "Sampling").def(nb::init<data::Interpolation, data::Fill>());
  nb::enum_<data::Policy>(module, "Policy")
      .value("IMAGENET", data::Policy::ImageNet)
      .value("CIFAR10", data::Policy::Cifar10)
      .value("SVHN", data::Policy::Svhn);
  module.def("auto_augment", [](data::Policy policy, const Sampling& sampling) {
    return on_one_image("AutoAugment",
                        [=](const Tensor& image) { return data::auto_augmented(image, policy, sampling); });
  });
  module.def("rand_augment", [](int64_t count, int64_t level, int64_t levels, const Sampling& sampling) {
    return on_one_image("RandAugment", [=](const Tensor& image) {
      return data::rand_augmented(image, count, level, levels, sampling);
    });
  });
  module.def("trivial_augment", [](int64_t levels, const Sampling& sampling) {
    return on_one_image("TrivialAugmentWide", [=](const Tensor& image) {
      return data::trivially_augmented(image, levels, sampling);
    });
  });
}

}  // namespace

void bind_pixels(nb::module_& module) {
  bind_scales(module);
  bind_colour(module);
  bind_tone(module);
  bind_erasing_and_mixing(module);
  bind_policies(module);
}

}  // namespace ascus::python
