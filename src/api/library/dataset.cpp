#include <algorithm>
#include <array>

#include "api/library/inside.h"
#include "core/error.h"
#include "data/transforms/columns.h"
#include "data/vision/cutters.h"
#include "data/vision/decode.h"
#include "data/vision/pixels.h"
#include "include/dataset/execute.h"
#include "include/dataset/vision.h"

namespace mindspore::dataset {

namespace data = ascus::data;
using ascus::Tensor;
using Numbers = std::vector<std::int32_t>;

struct TensorTransform::Impl {
  /// Made at each call, which is the first chance to report an unfit setting.
  std::function<data::Transform()> make;
};

struct Inside {
  static void define(TensorTransform& transform, std::function<data::Transform()> make) {
    transform.impl_ = std::make_shared<const TensorTransform::Impl>(TensorTransform::Impl{std::move(make)});
  }
  static data::Transform made(const TensorTransform& transform) {
    return required(transform.impl_.get(), "a transform").make();
  }
};

namespace {

void define_function(TensorTransform& transform, const char* name,
                     const std::function<Tensor(const Tensor&)>& function) {
  Inside::define(transform, [=] { return data::on_one_column(name, function); });
}

void define_cut(TensorTransform& transform, const char* name, const std::function<data::Cutter()>& cutter) {
  Inside::define(transform, [=] { return data::cutting(name, cutter(), data::Columns::One, false); });
}

/// One or two numbers, none below `least`.
data::Extent pair_from(const char* owner, const Numbers& numbers, int least) {
  if (numbers.empty() || numbers.size() > 2 || std::ranges::min(numbers) < least)
    throw ascus::ValueError("{}: needs one or two numbers of at least {}", owner, least);
  return {numbers.front(), numbers.back()};
}

template <class Steps, class Address>
std::vector<TensorTransform*> addresses(const Steps& steps, const Address& address) {
  std::vector<TensorTransform*> all(steps.size());
  std::ranges::transform(steps, all.begin(), address);
  return all;
}

}  // namespace

transforms::TypeCast::TypeCast(DataType type) {
  define_function(*this, "TypeCast", [=](const Tensor& x) { return data::cast(x, dtype_of(type)); });
}

transforms::OneHot::OneHot(std::int32_t classes, double smoothing_rate) {
  define_function(*this, "OneHot", [=](const Tensor& labels) {
    if (classes < 1 || !(smoothing_rate >= 0 && smoothing_rate <= 1))
      throw ascus::ValueError("needs some classes, and a smoothing rate from 0 to 1");
    return data::one_hot(labels, classes, smoothing_rate);
  });
}

namespace vision {

Decode::Decode(bool rgb) {
  Inside::define(*this, [=] {
    if (!rgb) throw ascus::NotImplementedError("Decode: gives only RGB");
    const auto refuse = [](const Tensor& /*bytes*/) -> Tensor {
      throw ascus::ValueError("the image is not a whole JPEG, PNG or BMP file");
    };
    return data::decoding("Decode", data::Colours::Rgb, data::on_one_column("Decode", refuse));
  });
}

Resize::Resize(const Numbers& size, InterpolationMode mode) {
  using enum data::Interpolation;
  define_cut(*this, "Resize", [=] {
    pair_from("Resize", size, 1);
    constexpr std::array kMethods{Linear, Nearest, Cubic, Area, PillowCubic};
    return data::resizer({size.begin(), size.end()}, kMethods.at(static_cast<std::size_t>(mode)));
  });
}

CenterCrop::CenterCrop(const Numbers& size) {
  define_cut(*this, "CenterCrop", [=] { return data::centre_cropper(pair_from("CenterCrop", size, 1)); });
}

Crop::Crop(const Numbers& corner, const Numbers& size) {
  define_cut(*this, "Crop", [=] {
    const auto [top, left] = pair_from("Crop", corner, 0);
    const data::Extent extent = pair_from("Crop", size, 1);
    return data::cropper({top, left, extent.height, extent.width}, extent, data::Interpolation::Linear);
  });
}

Pad::Pad(const Numbers& padding, const std::vector<std::uint8_t>& fill, BorderType border) {
  define_cut(*this, "Pad", [=] {
    if (padding.empty() || 4 % padding.size() != 0 || std::ranges::min(padding) < 0 ||
        (fill.size() != 1 && fill.size() != 3))
      throw ascus::ValueError(
          "Pad: needs one, two or four widths that are not negative, and one or three values to fill with");
    data::Padding widths{};
    data::Outside outside{static_cast<data::Border>(border)};
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = padding[i % padding.size()];
    for (std::size_t i = 0; i < outside.fill.size(); ++i) outside.fill[i] = fill[i % fill.size()];
    return data::padder(widths, outside);
  });
}

HorizontalFlip::HorizontalFlip() {
  define_cut(*this, "HorizontalFlip", [] { return data::flipper(data::Mirror::LeftRight, 1); });
}

VerticalFlip::VerticalFlip() {
  define_cut(*this, "VerticalFlip", [] { return data::flipper(data::Mirror::TopBottom, 1); });
}

Rescale::Rescale(float scale, float shift) {
  define_function(*this, "Rescale", [=](const Tensor& image) { return data::rescale(image, scale, shift); });
}

Normalize::Normalize(const std::vector<float>& mean, const std::vector<float>& deviation, bool is_hwc) {
  define_function(*this, "Normalize", [=](const Tensor& image) {
    if (mean.empty() || mean.size() != deviation.size() || !(std::ranges::min(deviation) > 0))
      throw ascus::ValueError("needs a positive deviation for each mean");
    return data::normalize(image, mean, deviation, is_hwc);
  });
}

HWC2CHW::HWC2CHW() { define_function(*this, "HWC2CHW", data::channels_first); }

}  // namespace vision

Execute::Execute(const std::vector<TensorTransform*>& steps, Device /*device*/, std::uint32_t /*id*/) {
  for (const TensorTransform* const step : steps)
    steps_.push_back(step != nullptr ? *step : TensorTransform());
}

Execute::Execute(const std::vector<std::shared_ptr<TensorTransform>>& steps, Device device, std::uint32_t id)
    : Execute(addresses(steps, [](const auto& step) { return step.get(); }), device, id) {}

Execute::Execute(const std::vector<std::reference_wrapper<TensorTransform>>& steps, Device device,
                 std::uint32_t id)
    : Execute(addresses(steps, [](const auto& step) { return &step.get(); }), device, id) {}

Status Execute::operator()(const std::vector<MSTensor>& inputs, std::vector<MSTensor>* outputs) const {
  return guarded(
      [&] {
        // A transform may write to its row.
        data::Row row;
        for (const MSTensor& input : inputs) {
          const Tensor shared = to_engine(input);
          row.push_back(Tensor::copy_of(shared.bytes(), shared.type()));
        }
        for (const TensorTransform& step : steps_) row = Inside::made(step).apply(std::move(row));
        std::vector<MSTensor> results;
        for (const Tensor& column : row)
          results.push_back(
              from_engine(column, results.size() < inputs.size() ? inputs[results.size()].Name() : ""));
        required(outputs, "outputs") = results;
      },
      kMDUnexpectedError);
}

Status Execute::operator()(const MSTensor& input, MSTensor* output) const {
  if (output == nullptr) return {kLiteNullptr, "output is null"};
  std::vector<MSTensor> results;
  const Status status = (*this)(std::vector{input}, &results);
  if (status.IsOk()) *output = results[0];
  return status;
}

}  // namespace mindspore::dataset
