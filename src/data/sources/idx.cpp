#include "data/sources/idx.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <span>
#include <system_error>

#include "core/error.h"
#include "io/identify.h"

// An IDX file is two zero bytes, a code for the element type, the number of axes, each axis's size as a
// big-endian 32-bit integer, and the elements in row-major order.

namespace ascus::data {
namespace {

constexpr std::uint8_t kUnsignedBytes = 0x08;
constexpr std::uint8_t kIntegers = 0x0C;

/// A file's bytes, unpacked if it is gzipped.
class File {
 public:
  explicit File(const std::string& path) : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) fail(text("cannot be opened: {}", std::generic_category().message(errno)));
    gzbuffer(file_.get(), 1 << 17);
  }

  /// The number of bytes read, which falls short only at the end of the file.
  std::int64_t read(std::span<std::uint8_t> bytes) {
    const int count = gzread(file_.get(), bytes.data(), bytes.size());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail(text("cannot be read: {}", std::generic_category().message(errno)));
    if (status == Z_BUF_ERROR) fail("is truncated: its gzip stream stops short");
    if (status != Z_OK) fail("is corrupt: its gzip stream is invalid, or does not match its checksum");
    return count;
  }

  [[noreturn]] void fail(std::string_view problem) const { throw RuntimeError("'{}' {}", path_, problem); }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

std::array<std::uint8_t, 4> read_header_word(File& file) {
  std::array<std::uint8_t, 4> word{};
  if (file.read(word) < std::ssize(word)) file.fail("is truncated: it ends before its IDX header does");
  return word;
}

[[noreturn]] void reject(File& file, std::array<std::uint8_t, 4> magic, std::uint8_t code) {
  std::array<std::uint8_t, io::kHeadBytes> rest{};
  std::string head(magic.begin(), magic.end());
  head.append(rest.begin(), rest.begin() + file.read(rest));
  if (const auto kind = io::identify(head)) file.fail(text("is not an IDX file: it is {}", *kind));
  file.fail(text("is not an IDX file of {}: it starts with {:02x} {:02x} {:02x}, not 00 00 {:02x}",
                 code == kIntegers ? "integers" : "unsigned bytes", magic[0], magic[1], magic[2], code));
}

Shape read_shape(File& file, int rank, std::uint8_t code) {
  const auto magic = read_header_word(file);
  if (magic[0] != 0 || magic[1] != 0 || magic[2] != code) reject(file, magic, code);
  if (magic[3] != rank)
    file.fail(text("holds an array of rank {}, but rank {} was expected", magic[3], rank));
  Shape shape(rank);
  for (Dim& size : shape) {
    for (const std::uint8_t byte : read_header_word(file)) size = size * 256 + byte;
  }
  return shape;
}

}  // namespace

IdxArray read_idx(const std::string& path, int rank, bool wide) {
  File file(path);
  IdxArray array{read_shape(file, rank, wide ? kIntegers : kUnsignedBytes)};
  if (wide) array.shape.push_back(4);
  std::int64_t expected = 1;
  for (const std::int64_t size : array.shape) {
    if (__builtin_mul_overflow(expected, size, &expected)) {
      file.fail(text("is corrupt: its header gives the impossible shape {}", array.shape));
    }
  }

  // The header may be wrong, so memory is taken only as the elements come.
  constexpr std::int64_t kPiece = std::int64_t{1} << 20;
  constexpr std::int64_t kUsualRatio = 8;
  std::error_code unknown;
  const auto stored = static_cast<std::int64_t>(std::filesystem::file_size(path, unknown));
  if (!unknown) array.elements.reserve(std::min(expected, stored * kUsualRatio));
  for (std::int64_t have = 0; have < expected;) {
    array.elements.resize(have + std::min(kPiece, expected - have));
    have += file.read(std::span(array.elements).subspan(have));
    if (have < std::ssize(array.elements)) {
      file.fail(text("is truncated: its header gives the shape {}, which is {} bytes, but {} follow",
                     array.shape, expected, have));
    }
  }
  // Reading on to the end also makes zlib verify the checksum.
  if (std::array<std::uint8_t, 1> extra{}; file.read(extra) > 0) {
    file.fail(text("is longer than the shape {} in its header allows", array.shape));
  }
  return array;
}

}  // namespace ascus::data
