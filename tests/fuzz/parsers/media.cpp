#include "data/audio/recordings.h"
#include "data/vision/codecs.h"
#include "target.h"

// The two formats of sound and image that no library reads for us: BMP and WAV.
void ascus::fuzz::parse(std::string_view bytes) {
  const Tensor encoded = Tensor::copy_of(bytes.data(), {DType::UInt8, {std::ssize(bytes)}});
  if (bytes.starts_with("BM")) {
    data::read_bmp({encoded.data<std::uint8_t>(), bytes.size()});
  } else {
    data::audio::decode_wav(false).apply({encoded});
  }
}
