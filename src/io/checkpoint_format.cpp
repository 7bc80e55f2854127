#include "io/checkpoint_format.h"

#include <zlib.h>

#include "io/bytes.h"

namespace ascus::io::ckpt {

void Checksum::add(std::string_view bytes) {
  // zlib takes a null pointer as a request to start again.
  if (!bytes.empty()) crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string Checksum::trailer() const {
  std::string trailer(kTrailerMarker);
  trailer.resize(kTrailerBytes - sizeof crc_);
  append_big_endian(trailer, crc_, sizeof crc_);
  return trailer;
}

}  // namespace ascus::io::ckpt
