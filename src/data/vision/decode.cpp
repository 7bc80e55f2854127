#include "data/vision/decode.h"

#include <any>
#include <opencv2/imgproc.hpp>
#include <string_view>

#include "core/error.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

constexpr std::int64_t kMostPixels = std::int64_t{1} << 28;
constexpr std::string_view kJpegSignature = "\xFF\xD8\xFF";
constexpr std::string_view kPngSignature = "\x89PNG";

Encoded bytes_of(const Tensor& column) {
  Encoded data;
  if (column.dtype() == DType::Bytes && column.size() == 1) {
    const std::string& bytes = *column.data<std::string>();
    data = {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
  } else if (column.rank() == 1 && (column.dtype() == DType::UInt8 || column.dtype() == DType::Int8)) {
    data = {column.data<std::uint8_t>(), static_cast<std::size_t>(column.size())};
  } else {
    throw ValueError("expected an encoded image, as a 1D array of uint8 or as bytes, but got {}{}",
                     column.type(), column.rank() == 3 ? ". Is it already decoded?" : "");
  }
  if (data.empty()) throw ValueError("the encoded image is empty");
  return data;
}

bool starts_with(Encoded data, std::string_view signature) {
  return std::string_view(reinterpret_cast<const char*>(data.data()), data.size()).starts_with(signature);
}

Tensor read_any(Encoded data, Colours colours, const Transform& other_formats) {
  if (starts_with(data, kJpegSignature)) return JpegReader(data).read(colours);
  if (starts_with(data, kPngSignature)) return read_png(data, colours == Colours::AsStored);
  if (starts_with(data, "BM")) {
    if (Tensor image = read_bmp(data)) return image;
  }
  Tensor result = other_formats.apply({Tensor::copy_of(data.data(), {DType::UInt8, {std::ssize(data)}})})[0];
  if (result.dtype() == DType::String) throw ValueError("{}", *result.data<std::string>());
  return result;
}

Tensor decode(Encoded data, Colours colours, const Transform& other_formats) {
  Tensor image = read_any(data, colours, other_formats);
  const std::int64_t channels = colours == Colours::Grey ? 1 : 3;
  if (colours == Colours::AsStored || image.dim(2) == channels) return image;
  Tensor result = Tensor::empty({DType::UInt8, {image.dim(0), image.dim(1), channels}});
  cv::cvtColor(as_mat(image), as_mat(result), channels == 1 ? cv::COLOR_RGB2GRAY : cv::COLOR_GRAY2RGB);
  return result;
}

}  // namespace

void check_decodable(Extent size) {
  if (size.height < 1 || size.width < 1) {
    throw ValueError("the image is corrupt: it claims to be {}x{}", size.height, size.width);
  }
  if (size.height > kMostPixels / size.width) {
    throw ValueError("the image is too large to decode: it claims to be {}x{}, and the limit is {} pixels",
                     size.height, size.width, kMostPixels);
  }
}

Transform decoding(const std::string& name, Colours colours, const Transform& other_formats) {
  Transform transform = on_one_image(
      name, [=](const Tensor& column) { return decode(bytes_of(column), colours, other_formats); });
  if (colours != Colours::Rgb) return transform;
  transform.joined = [=](const Transform& next) -> std::optional<Transform> {
    const auto* cutting = std::any_cast<Cutting>(&next.recipe);
    if (!cutting) return std::nullopt;
    return decoding_a_cut(text("{} then {}", name, cutting->name), cutting->cutter, other_formats);
  };
  return transform;
}

Transform decoding_a_cut(const std::string& name, const Cutter& cutter, const Transform& other_formats) {
  return on_one_image(name, [=](const Tensor& column) {
    const Encoded data = bytes_of(column);
    if (!starts_with(data, kJpegSignature)) {
      const Tensor image = decode(data, Colours::Rgb, other_formats);
      return cut_out(image, cutter.choose(extent_of(image)));
    }
    JpegReader reader(data);
    Cut cut = cutter.choose(reader.extent());
    const Tensor pixels =
        cut.region.lies_in(reader.extent()) ? reader.read_around(cut.region) : reader.read(Colours::Rgb);
    return cut_out(pixels, cut);
  });
}

Transform encoding(const std::string& name, ImageFormat format, int setting) {
  return on_one_image(name, [=](const Tensor& image) {
    check_one_image(image);
    const std::int64_t channels = frames_of(image).channels;
    if (image.dtype() != DType::UInt8 || (channels != 1 && channels != 3)) {
      throw ValueError("expected a uint8 image with 1 or 3 channels, but got {}", image.type());
    }
    return format == ImageFormat::Jpeg ? write_jpeg(image, setting) : write_png(image, setting);
  });
}

}  // namespace ascus::data
