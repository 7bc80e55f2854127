#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "io/file.h"

// Protocol Buffers messages whose payloads are too large to pass through a buffer: only the framing is
// read or built here, and the payloads move straight between the file and their tensors.

namespace ascus::io {

/// A file does not follow its format. The message completes "the file is ...".
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws Malformed for something wrong at `offset`.
[[noreturn]] void throw_damaged(std::int64_t offset, std::string_view what);

struct Field {
  std::uint32_t number = 0;
  std::optional<std::uint64_t> varint;
  std::optional<double> real;   ///< A field of four or eight bytes, as a floating number.
  std::optional<Extent> bytes;  ///< Of a string, a nested message or a packed list.
};

/// Walks the fields of a message that lies in a file. Every extent it gives is inside the message.
class FieldReader {
 public:
  /// The message that is the whole file.
  explicit FieldReader(InputFile& file) : file_(file), rest_{0, file.size()}, is_whole_file_(true) {}
  FieldReader(InputFile& file, Extent message) : file_(file), rest_(message) {}

  /// What has not been read yet.
  Extent rest() const { return rest_; }
  bool done() const { return rest_.size == 0; }

  Field next();
  /// The next element of a packed list.
  std::uint64_t next_varint();

 private:
  Extent take(std::uint64_t size);

  InputFile& file_;
  Extent rest_;
  bool is_whole_file_ = false;
};

std::string varint_field(std::uint32_t number, std::uint64_t value);

/// A length-delimited field that holds `head` and then `tail_size` bytes, which the caller writes after it.
std::string bytes_field(std::uint32_t number, std::string_view head, std::int64_t tail_size = 0);

}  // namespace ascus::io
