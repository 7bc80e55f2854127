#pragma once

#include <cstdint>
#include <string_view>

namespace ascus::io {

/// The checksum that frames TFRecord and event files: CRC-32C, rotated and offset.
std::uint32_t masked_crc32c(std::string_view bytes);

}  // namespace ascus::io
