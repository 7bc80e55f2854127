#include "io/checkpoint_format.h"

#include <zlib.h>

namespace ascus::io::ckpt {

void Checksum::add(std::string_view bytes) {
  // zlib takes a null pointer as a request to start again.
  if (!bytes.empty()) crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string Checksum::trailer() const {
  std::string trailer(kTrailerMarker);
  trailer.resize(kTrailerBytes);
  auto byte = trailer.rbegin();
  for (std::uint32_t rest = crc_; rest != 0; rest >>= 8U) *byte++ = static_cast<char>(rest & 0xFFU);
  return trailer;
}

}  // namespace ascus::io::ckpt
