#include "data/records/tfrecord.h"

#include <zlib.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/error.h"
#include "io/bytes.h"
#include "io/crc32c.h"
#include "io/identify.h"

// A record is a little-endian 64-bit length, the checksum of that, the contents, and their checksum.

namespace ascus::data::records {
namespace {

using std::int64_t;

constexpr int64_t kLengthBytes = 8;
constexpr int64_t kChecksumBytes = 4;
constexpr int64_t kHeadBytes = kLengthBytes + kChecksumBytes;
constexpr int64_t kChunkBytes = int64_t{1} << 16;
/// No Protocol Buffers message is larger.
constexpr int64_t kLargestRecord = std::numeric_limits<std::int32_t>::max();
/// DEFLATE cannot pack more bytes into one.
constexpr int64_t kLargestRatio = 1032;

/// Whether the last four of `bytes` are the checksum of the others.
bool is_intact(std::string_view bytes) {
  const std::size_t size = bytes.size() - kChecksumBytes;
  return io::masked_crc32c(bytes.substr(0, size)) == io::little_endian(bytes.substr(size));
}

std::optional<std::string_view> compression_of(std::string_view head) {
  if (head.starts_with("\x1f\x8b")) return "GZIP";
  if (head.size() >= 2 && (head[0] & 0x8F) == Z_DEFLATED && io::big_endian(head.substr(0, 2)) % 31 == 0)
    return "ZLIB";
  return std::nullopt;
}

}  // namespace

struct TfRecordFile::Inflater {
  Inflater() {
    constexpr int kEitherHeader = 32;
    if (inflateInit2(&stream, MAX_WBITS + kEitherHeader) != Z_OK) throw MemoryError("zlib has no memory");
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream); }

  z_stream stream{};
  std::string input;
  bool ended = false;
};

TfRecordFile::TfRecordFile(const std::string& path, bool compressed) : file_(path) {
  const std::string head = file_.read({0, std::min<int64_t>(file_.size(), io::kHeadBytes)});
  if (head.empty() || (std::ssize(head) >= kHeadBytes && is_intact(head.substr(0, kHeadBytes)))) return;
  if (const auto compression = compression_of(head)) {
    if (!compressed) {
      throw RuntimeError("Invalid file: '{}' is compressed: pass compression_type='{}'", path, *compression);
    }
    inflater_ = std::make_unique<Inflater>();
    return;
  }
  if (const auto kind = io::identify(head)) {
    throw RuntimeError("Invalid file: '{}' is not a TFRecord file: it is {}", path, *kind);
  }
  throw RuntimeError("Invalid file: '{}' is not a TFRecord file: it starts with no record", path);
}

TfRecordFile::~TfRecordFile() = default;

void TfRecordFile::fail(std::string_view problem) const {
  throw RuntimeError("cannot read record {} of '{}': {}", record_, file_.path(), problem);
}

std::string TfRecordFile::read_more(int64_t wanted) {
  const auto read_stored = [this](int64_t size) {
    std::string bytes = file_.read({offset_, std::min(size, file_.size() - offset_)});
    offset_ += std::ssize(bytes);
    return bytes;
  };
  if (!inflater_) return read_stored(std::max(wanted, kChunkBytes));

  // A length may be false, so memory is taken only as the bytes come.
  std::string output(kChunkBytes, 0);
  auto& [stream, input, ended] = *inflater_;
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = output.size();
  while (stream.avail_out == output.size()) {
    if (stream.avail_in == 0) {
      input = read_stored(kChunkBytes);
      stream.next_in = reinterpret_cast<Bytef*>(input.data());
      stream.avail_in = input.size();
    }
    if (ended) {
      if (stream.avail_in == 0) break;
      inflateReset(&stream);
    }
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) fail("the file is truncated: its compressed stream stops short");
    if (status != Z_OK && status != Z_STREAM_END) fail("the compressed stream is damaged");
    ended = status == Z_STREAM_END;
  }
  output.erase(output.size() - stream.avail_out);
  return output;
}

std::string_view TfRecordFile::take(int64_t size) {
  if (std::ssize(buffer_) - taken_ < size) {
    buffer_.erase(0, std::exchange(taken_, 0));
    while (std::ssize(buffer_) < size) {
      const std::string more = read_more(size - std::ssize(buffer_));
      if (more.empty()) break;
      buffer_ += more;
    }
  }
  const std::string_view bytes = std::string_view(buffer_).substr(taken_, size);
  taken_ += std::ssize(bytes);
  return bytes;
}

std::optional<int64_t> TfRecordFile::next_length() {
  ++record_;
  const std::string_view head = take(kHeadBytes);
  if (head.empty()) return std::nullopt;
  if (std::ssize(head) < kHeadBytes) fail("the file is truncated");
  if (!is_intact(head)) fail("its length does not match its checksum");
  const std::uint64_t length = io::little_endian(head.substr(0, kLengthBytes));
  const int64_t most = inflater_ ? file_.size() * kLargestRatio
                                 : file_.size() - offset_ + std::ssize(buffer_) - taken_ - kChecksumBytes;
  if (std::cmp_greater(length, most)) fail(text("the file is truncated, or its length {} is false", length));
  if (std::cmp_greater(length, kLargestRecord)) fail("it is longer than 2 GiB");
  return length;
}

std::optional<std::string_view> TfRecordFile::next() {
  const std::optional<int64_t> length = next_length();
  if (!length) return std::nullopt;
  const std::string_view bytes = take(*length + kChecksumBytes);
  if (std::ssize(bytes) < *length + kChecksumBytes) fail("the file is truncated");
  if (!is_intact(bytes)) fail("it does not match its checksum");
  return bytes.substr(0, *length);
}

bool TfRecordFile::skip() {
  const std::optional<int64_t> length = next_length();
  if (!length) return false;
  int64_t left = *length + kChecksumBytes;
  left -= std::ssize(take(std::min(left, std::ssize(buffer_) - taken_)));
  if (!inflater_) offset_ += std::exchange(left, 0);
  while (left > 0) {
    const int64_t count = std::ssize(take(std::min(left, kChunkBytes)));
    if (count == 0) fail("the file is truncated");
    left -= count;
  }
  return true;
}

}  // namespace ascus::data::records
