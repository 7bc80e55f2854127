#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/tensor.h"
#include "data/vision/cut.h"

// The formats that the engine reads and writes itself. A decoded image is `(height, width, channels)`: grey
// or RGB, with any transparency dropped.

namespace ascus::data {

using Encoded = std::span<const std::uint8_t>;

/// `AsStored` is grey or RGB, whichever the file holds, and UInt16 for a PNG of 16 bits.
enum class Colours : std::uint8_t { AsStored, Grey, Rgb };

/// Refuses a size that a few bytes of header could otherwise make us allocate.
void check_decodable(Extent size);

class JpegReader {
 public:
  /// Reads the header.
  explicit JpegReader(Encoded data);
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader();

  Extent extent() const;

  // Only one of these may be called, and once.

  /// CMYK gives RGB, whatever is asked.
  Tensor read(Colours colours);
  /// An RGB image that holds at least `region`, which is then moved to where it lies in that image. Its
  /// pixels are just those that `read` gives.
  Tensor read_around(Region& region);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Grey stays grey and colour stays colour, whatever is asked.
Tensor read_png(Encoded data, bool keeps_16_bits);

/// No tensor for the rare kinds: compressed, with bit fields, or of 16 bits.
Tensor read_bmp(Encoded data);

/// These two take UInt8 with one or three channels, and give a vector of bytes.
Tensor write_jpeg(const Tensor& image, int quality);
Tensor write_png(const Tensor& image, int compression_level);

}  // namespace ascus::data
