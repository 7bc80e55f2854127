#include "io/crc32c.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace ascus::io {
namespace {

/// Table k gives the CRC-32C of a byte followed by k zero bytes. zlib has only the other polynomial.
constexpr auto kTables = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82F63B78);
      table[byte] = crc;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t masked_crc32c(std::string_view bytes) {
  std::uint32_t crc = 0xFFFFFFFF;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= std::exchange(crc, 0);
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) crc ^= kTables[7 - i][(word >> (8 * i)) & 0xFF];
  }
  for (const char byte : bytes) crc = (crc >> 8) ^ kTables[0][static_cast<std::uint8_t>(crc ^ byte)];
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

}  // namespace ascus::io
