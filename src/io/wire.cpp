#include "io/wire.h"

#include <cstring>
#include <protozero/buffer_string.hpp>
#include <protozero/exception.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "core/error.h"

namespace ascus::io {
namespace {

using WireType = protozero::pbf_wire_type;

/// A field starts with a key: its number, above three bits of wire type.
constexpr unsigned kWireTypeBits = 3;
constexpr std::uint64_t kWireTypeMask = (1U << kWireTypeBits) - 1;
constexpr std::uint64_t kLargestNumber = (1U << 29U) - 1;

std::string key_and_varint(std::uint32_t number, WireType type, std::uint64_t value) {
  std::string bytes;
  protozero::add_varint_to_buffer(&bytes, (number << kWireTypeBits) | static_cast<std::uint32_t>(type));
  protozero::add_varint_to_buffer(&bytes, value);
  return bytes;
}

template <class T>
T read_as(InputFile& file, Extent extent) {
  T value = 0;
  file.view(extent).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

}  // namespace

void throw_damaged(std::int64_t offset, std::string_view what) {
  throw Malformed(text("damaged at byte {}: {}", offset, what));
}

Field FieldReader::next() {
  const std::int64_t start = rest_.offset;
  const std::uint64_t key = next_varint();
  const std::uint64_t number = key >> kWireTypeBits;
  if (number >= 1 && number <= kLargestNumber) {
    Field field{.number = static_cast<std::uint32_t>(number)};
    switch (static_cast<WireType>(key & kWireTypeMask)) {
      case WireType::varint:
        field.varint = next_varint();
        return field;
      case WireType::length_delimited:
        field.bytes = take(next_varint());
        return field;
      case WireType::fixed32:
        field.real = read_as<float>(file_, take(sizeof(float)));
        return field;
      case WireType::fixed64:
        field.real = read_as<double>(file_, take(sizeof(double)));
        return field;
      default:
        break;
    }
  }
  throw_damaged(start, "no valid field starts there");
}

std::uint64_t FieldReader::next_varint() {
  // Zeros past the end of the file finish the number, so that `take` reports it as cut short.
  std::string bytes(file_.view({rest_.offset, protozero::max_varint_length}));
  bytes.resize(protozero::max_varint_length);
  const char* position = bytes.data();
  try {
    const std::uint64_t value = protozero::decode_varint(&position, bytes.data() + bytes.size());
    take(position - bytes.data());
    return value;
  } catch (const protozero::exception&) {
    throw_damaged(rest_.offset, "a number has more than 64 bits");
  }
}

Extent FieldReader::take(std::uint64_t size) {
  if (const auto available = static_cast<std::uint64_t>(rest_.size); size > available) {
    if (!is_whole_file_) throw_damaged(rest_.offset, "a field is longer than the record that holds it");
    throw Malformed(text("truncated: it ends after {} bytes, at least {} short of the end of a record",
                         file_.size(), size - available));
  }
  const Extent taken{rest_.offset, static_cast<std::int64_t>(size)};
  rest_ = {taken.end(), rest_.size - taken.size};
  return taken;
}

std::string varint_field(std::uint32_t number, std::uint64_t value) {
  return key_and_varint(number, WireType::varint, value);
}

std::string bytes_field(std::uint32_t number, std::string_view head, std::int64_t tail_size) {
  return key_and_varint(number, WireType::length_delimited, head.size() + tail_size).append(head);
}

}  // namespace ascus::io
