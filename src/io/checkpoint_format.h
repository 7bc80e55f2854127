#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/tensor.h"
#include "io/file.h"

// MindSpore's `.ckpt` format. The file is one Protocol Buffers message, with no header:
//
//   Checkpoint { repeated Record records = 1; }
//   Record     { string name = 1; oneof { Value value = 2; Map map = 3; } }
//   Value      { repeated int64 dims = 1; string type = 2; bytes content = 3; }
//   Map        { repeated Value parts = 1; }
//
// A large tensor takes several adjacent records, each with the whole tensor's name, type and dims.
// A checksum trailer may follow the message.

namespace ascus::io {

static_assert(std::endian::native == std::endian::little, "contents are copied as they lie in memory");

/// What a checkpoint holds under a name. Text is stored as UTF-32.
using CheckpointValue = std::variant<Tensor, std::u32string>;

/// One name in a checkpoint, and where its contents lie.
struct CheckpointEntry {
  std::string name;
  std::string type;  ///< As a `.ckpt` file spells it.
  Shape dims;
  std::vector<Extent> slices;
};

namespace ckpt {

inline constexpr std::uint32_t kRecordField = 1;

inline constexpr std::uint32_t kNameField = 1;
inline constexpr std::uint32_t kValueField = 2;
inline constexpr std::uint32_t kMapField = 3;

inline constexpr std::uint32_t kDimsField = 1;
inline constexpr std::uint32_t kTypeField = 2;
inline constexpr std::uint32_t kContentField = 3;

inline constexpr std::uint32_t kMapPartField = 1;

inline constexpr std::string_view kTextType = "str";

/// The trailer is this marker, then the CRC-32 of all that precedes it as a ten-byte big-endian number.
inline constexpr std::string_view kTrailerMarker = "crc_num";
inline constexpr std::int64_t kTrailerBytes = std::ssize(kTrailerMarker) + 10;

/// The checksum of the bytes seen so far.
class Checksum {
 public:
  void add(std::string_view bytes);
  std::uint32_t value() const { return crc_; }
  std::string trailer() const;

 private:
  std::uint32_t crc_ = 0;
};

}  // namespace ckpt
}  // namespace ascus::io
