#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/error.h"
#include "data/vision/codecs.h"

namespace ascus::data {
namespace {

using std::int64_t;

constexpr int64_t kFileHeader = 14;
/// The shortest of Windows' headers. The longer ones begin with it.
constexpr int64_t kInfoHeader = 40;

Encoded part(Encoded data, int64_t offset, int64_t size) {
  if (offset < 0 || offset + size > std::ssize(data))
    throw ValueError("the BMP is corrupt: the file is truncated");
  return data.subspan(offset, size);
}

/// A little-endian number of two or four bytes, of which only the latter can be negative.
int64_t field(Encoded data, int64_t offset, int64_t size = 4) {
  std::uint32_t value = 0;
  const Encoded bytes = part(data, offset, size);
  for (int64_t i = 0; i < size; ++i) value |= std::uint32_t{bytes[i]} << (8 * i);
  return static_cast<std::int32_t>(value);
}

}  // namespace

Tensor read_bmp(Encoded data) {
  const int64_t header = field(data, kFileHeader);
  if (header < kInfoHeader) return {};
  const int64_t bits = field(data, 28, 2);
  const bool compressed = field(data, 30) != 0;
  if (compressed || (bits != 1 && bits != 4 && bits != 8 && bits != 24 && bits != 32)) return {};
  const int64_t signed_height = field(data, 22);
  const Extent size{std::abs(signed_height), field(data, 18)};
  check_decodable(size);
  const int64_t stride = (size.width * bits + 31) / 32 * 4;
  const Encoded pixels =
      part(data, field(data, 10), stride * (size.height - 1) + (size.width * bits + 7) / 8);

  // Blue, green, red and a spare byte. Indices beyond the file's palette are black.
  std::array<std::uint8_t, 1024> palette{};
  bool grey = bits <= 8;
  if (bits <= 8) {
    const int64_t listed = field(data, 46);
    const int64_t count = listed > 0 && listed < (1 << bits) ? listed : 1 << bits;
    std::ranges::copy(part(data, kFileHeader + header, 4 * count), palette.begin());
    for (int64_t i = 0; i < 4 * count; i += 4) {
      grey = grey && palette[i] == palette[i + 1] && palette[i] == palette[i + 2];
    }
  }

  const int64_t channels = grey ? 1 : 3;
  Tensor image = Tensor::empty({DType::UInt8, {size.height, size.width, channels}});
  auto* to = image.data<std::uint8_t>();
  for (int64_t y = 0; y < size.height; ++y) {
    const std::uint8_t* row = &pixels[stride * (signed_height < 0 ? y : size.height - 1 - y)];
    for (int64_t x = 0; x < size.width; ++x) {
      const std::uint8_t* colour = row + x * bits / 8;
      if (bits <= 8) {
        const int64_t index = (*colour >> (8 - bits - x * bits % 8)) & ((1 << bits) - 1);
        colour = &palette[4 * index];
      }
      to = std::reverse_copy(colour, colour + channels, to);
    }
  }
  return image;
}

}  // namespace ascus::data
