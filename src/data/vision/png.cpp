#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <new>
#include <vector>

#include "core/error.h"
#include "data/vision/codecs.h"
#include "data/vision/image.h"

namespace ascus::data {
namespace {

// The library expects a longjmp from these, and so is just as safe to unwind through.

[[noreturn]] void fail_reading(png_structp, png_const_charp message) {
  throw ValueError("the PNG is corrupt: {}", message);
}

[[noreturn]] void fail_writing(png_structp, png_const_charp message) {
  throw ValueError("cannot write a PNG: {}", message);
}

void ignore_warning(png_structp, png_const_charp) {}

struct Codec {
  explicit Codec(bool writes)
      : writes(writes),
        png(writes ? png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_writing, ignore_warning)
                   : png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail_reading, ignore_warning)),
        info(png_create_info_struct(png)) {}
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { writes ? png_destroy_write_struct(&png, &info) : png_destroy_read_struct(&png, &info, nullptr); }

  bool writes;
  png_structp png;
  png_infop info;
};

std::vector<png_bytep> rows_of(const Tensor& image) {
  const Frames frames = frames_of(image);
  const std::int64_t length = frames.width * frames.channels * itemsize(image.dtype());
  std::vector<png_bytep> rows(frames.height);
  for (std::int64_t y = 0; y < frames.height; ++y) rows[y] = image.data<png_byte>() + y * length;
  return rows;
}

}  // namespace

Tensor read_png(Encoded data, bool keeps_16_bits) {
  const Codec codec(false);
  png_structp png = codec.png;
  if (!codec.info) throw std::bad_alloc();
  png_set_read_fn(png, &data, [](png_structp png, png_bytep to, std::size_t count) {
    Encoded& rest = *static_cast<Encoded*>(png_get_io_ptr(png));
    if (count > rest.size()) png_error(png, "the file is truncated");
    std::ranges::copy(rest.first(count), to);
    rest = rest.subspan(count);
  });
  // Text and colour profiles change no pixel here, and may inflate to any size.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_read_info(png, codec.info);
  const Extent size{png_get_image_height(png, codec.info), png_get_image_width(png, codec.info)};
  check_decodable(size);

  png_set_expand(png);
  png_set_strip_alpha(png);
  if (!keeps_16_bits) png_set_strip_16(png);
  if (std::endian::native == std::endian::little) png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, codec.info);
  const DType dtype = png_get_bit_depth(png, codec.info) == 16 ? DType::UInt16 : DType::UInt8;
  Tensor image =
      Tensor::empty({dtype, {size.height, size.width, std::int64_t{png_get_channels(png, codec.info)}}});
  png_read_image(png, rows_of(image).data());
  return image;
}

Tensor write_png(const Tensor& image, int compression_level) {
  const Frames frames = frames_of(image);
  const Codec codec(true);
  png_structp png = codec.png;
  if (!codec.info) throw std::bad_alloc();
  using Bytes = std::vector<png_byte>;
  Bytes bytes;
  const auto append = [](png_structp png, png_bytep from, std::size_t count) {
    Bytes& bytes = *static_cast<Bytes*>(png_get_io_ptr(png));
    bytes.insert(bytes.end(), from, from + count);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_compression_level(png, compression_level);
  png_set_compression_strategy(png, Z_RLE);
  png_set_IHDR(png, codec.info, as_int(frames.width), as_int(frames.height), 8,
               frames.channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, codec.info);
  png_write_image(png, rows_of(image).data());
  png_write_end(png, nullptr);
  return Tensor::copy_of(bytes.data(), {DType::UInt8, {std::ssize(bytes)}});
}

}  // namespace ascus::data
