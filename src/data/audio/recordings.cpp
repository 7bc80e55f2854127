#include "data/audio/recordings.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>
#include <string_view>
#include <utility>

#include "core/error.h"
#include "data/origin.h"
#include "io/file.h"

namespace ascus::data::audio {
namespace {

using std::int64_t;
using std::uint64_t;

/// How interleaved samples are stored.
struct Encoding {
  int64_t channels = 0;
  int64_t rate = 0;
  int64_t width = 0;  ///< Bytes in a sample.
  bool is_float = false;
  bool is_big_endian = false;

  int64_t frame_size() const { return channels * width; }
};

void check(const Encoding& encoding) {
  if (encoding.channels < 1 || encoding.channels > 0xffff || encoding.rate < 1 ||
      encoding.rate > std::numeric_limits<std::int32_t>::max()) {
    throw RuntimeError("the header is damaged: it gives {} channels at {} Hz", encoding.channels,
                       encoding.rate);
  }
}

uint64_t unsigned_at(const char* bytes, int64_t width, bool is_big_endian = false) {
  uint64_t value = 0;
  for (int64_t i = 0; i < width; ++i) {
    value |= uint64_t{static_cast<unsigned char>(bytes[is_big_endian ? width - 1 - i : i])} << (8 * i);
  }
  return value;
}

/// `sample` reads the value at an address.
template <class Sample>
Row deinterleaved(std::string_view bytes, const Encoding& encoding, const Sample& sample) {
  const int64_t step = encoding.frame_size();
  const int64_t frames = std::ssize(bytes) / step;
  const Tensor waveform = Tensor::empty({DType::Float32, {encoding.channels, frames}});
  for (int64_t c = 0; c < encoding.channels && frames > 0; ++c) {
    const char* const from = bytes.data() + c * encoding.width;
    float* const to = waveform.data<float>() + c * frames;
    for (int64_t t = 0; t < frames; ++t) to[t] = sample(from + t * step);
  }
  return {waveform, Tensor::scalar(encoding.rate, DType::Int32)};
}

/// Integers are divided by the largest, as in MindSpore, so the most negative is a little below -1.
template <int kWidth, bool kIsBigEndian = false>
float integer_at(const char* bytes) {
  constexpr int64_t kHalf = int64_t{1} << (8 * kWidth - 1);
  const auto bits = static_cast<int64_t>(unsigned_at(bytes, kWidth, kIsBigEndian));
  // Single bytes are unsigned, with silence in the middle. The others are in two's complement.
  return static_cast<float>((kWidth == 1 ? bits : bits ^ kHalf) - kHalf) / static_cast<float>(kHalf - 1);
}

Row decoded(std::string_view bytes, const Encoding& encoding) {
  const auto with = [&](const auto& sample) { return deinterleaved(bytes, encoding, sample); };
  if (encoding.is_float) {
    if (encoding.width == 8) {
      return with(
          [](const char* at) { return static_cast<float>(std::bit_cast<double>(unsigned_at(at, 8))); });
    }
    return with(
        [](const char* at) { return std::bit_cast<float>(static_cast<std::uint32_t>(unsigned_at(at, 4))); });
  }
  if (encoding.is_big_endian) return with([](const char* at) { return integer_at<2, true>(at); });
  if (encoding.width == 2) return with([](const char* at) { return integer_at<2>(at); });
  if (encoding.width == 3) return with(integer_at<3>);
  return with(encoding.width == 1 ? integer_at<1> : integer_at<4>);
}

/// From the contents of a WAV file's format chunk.
Encoding wav_encoding(std::string_view chunk) {
  constexpr int64_t kIntegers = 1;
  constexpr int64_t kFloats = 3;
  constexpr int64_t kExtensible = 0xfffe;
  const auto field = [&](int64_t offset, int64_t width) {
    if (offset + width > std::ssize(chunk)) throw RuntimeError("the WAV file's format chunk is cut short");
    return static_cast<int64_t>(unsigned_at(&chunk[offset], width));
  };
  const int64_t tag = field(0, 2) == kExtensible ? field(24, 2) : field(0, 2);
  const int64_t bits = field(14, 2);
  const Encoding encoding{field(2, 2), field(4, 4), (bits + 7) / 8, tag == kFloats};
  if (!(tag == kIntegers && bits >= 1 && bits <= 32) && !(tag == kFloats && (bits == 32 || bits == 64))) {
    throw RuntimeError(
        "the WAV file holds {}-bit samples of format {}; only uncompressed integers and floats can be read",
        bits, tag);
  }
  check(encoding);
  if (field(12, 2) != encoding.frame_size()) {
    throw RuntimeError("the header is damaged: {} channels of {} bits do not make frames of {} bytes",
                       encoding.channels, bits, field(12, 2));
  }
  return encoding;
}

Row wav_row(std::string_view file) {
  if (file.size() < 12 || !file.starts_with("RIFF") || file.substr(8, 4) != "WAVE") {
    throw RuntimeError("not a WAV file: it does not start with a RIFF header");
  }
  // What programs write for the size when they cannot go back to fill it in: SoX's is just above this.
  constexpr uint64_t kLeastPlaceholder = 0x7fff0000;
  Encoding encoding;
  for (uint64_t at = 12; at + 8 <= file.size();) {
    const std::string_view name = file.substr(at, 4);
    const uint64_t size = unsigned_at(&file[at + 4], 4);
    const std::string_view contents = file.substr(at + 8, size);
    if (name == "fmt ") encoding = wav_encoding(contents);
    if (name == "data") {
      if (encoding.channels == 0) throw RuntimeError("the WAV file has no format chunk before its samples");
      if (contents.size() < size && size < kLeastPlaceholder) {
        throw RuntimeError("the WAV file is truncated: it has {} of its {} bytes of samples", contents.size(),
                           size);
      }
      return decoded(contents, encoding);
    }
    at += 8 + size + size % 2;
  }
  throw RuntimeError("the WAV file ends before its samples");
}

/// The value on the line `name -type value` of a SPHERE header.
std::string_view sphere_field(std::string_view header, std::string_view name,
                              std::string_view otherwise = "") {
  const std::size_t start = header.find(text("\n{} -", name));
  if (start == std::string_view::npos) return otherwise;
  const std::string_view line = header.substr(start, header.find('\n', start + 1) - start);
  return line.substr(line.rfind(' ') + 1);
}

/// The number that `digits` starts with after any spaces, or 0.
int64_t number_in(std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of(' '), digits.size()));
  int64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

Row sphere_row(const std::string& path, const Excerpt& excerpt) {
  io::InputFile file(path);
  const std::string_view start = file.view({0, 16});
  const int64_t header_size = start.starts_with("NIST_1A\n") ? number_in(start.substr(8)) : 0;
  if (header_size < 16 || header_size > file.size()) {
    throw RuntimeError("not a SPHERE file: it does not start with a whole NIST_1A header");
  }
  const std::string_view header = file.view({0, header_size});
  const Encoding encoding{number_in(sphere_field(header, "channel_count", "1")),
                          number_in(sphere_field(header, "sample_rate")),
                          number_in(sphere_field(header, "sample_n_bytes", "2")), false,
                          sphere_field(header, "sample_byte_format") == "10"};
  if (const std::string_view coding = sphere_field(header, "sample_coding", "pcm");
      coding != "pcm" || encoding.width != 2) {
    throw RuntimeError("the SPHERE file does not hold uncompressed 16-bit samples");
  }
  check(encoding);
  const int64_t frames = (file.size() - header_size) / encoding.frame_size();
  const int64_t promised = number_in(sphere_field(header, "sample_count"));
  if (frames < promised)
    throw RuntimeError("the SPHERE file is truncated: it has {} of its {} samples", frames, promised);

  const auto rate = static_cast<double>(encoding.rate);
  const auto length = static_cast<double>(promised > 0 ? promised : frames);
  if (!(excerpt.start >= 0 && excerpt.start <= excerpt.end && excerpt.start * rate <= length)) {
    throw RuntimeError("a recording of {} seconds has no part from {} to {}", length / rate, excerpt.start,
                       excerpt.end);
  }
  // Transcripts round their times, so the last part of a talk may end just after the recording.
  const auto first = static_cast<int64_t>(excerpt.start * rate);
  const auto end = static_cast<int64_t>(std::min(excerpt.end * rate, length));
  std::string bytes((end - first) * encoding.frame_size(), '\0');
  file.read({header_size + first * encoding.frame_size(), std::ssize(bytes)}, bytes.data());
  return decoded(bytes, encoding);
}

}  // namespace

Transform decode_wav(bool has_unsigned_rate) {
  return {[=](const Row& row) {
    ensure(row.size() == 1 && row[0].dtype() == DType::UInt8, "a WAV file comes as one column of bytes");
    Row sound = wav_row({row[0].data<char>(), row[0].data<char>() + int64_t{row[0].size()}});
    if (has_unsigned_rate) sound[1] = cast(sound[1], DType::UInt32);
    return sound;
  }};
}

Transform read_sphere(std::vector<std::string> paths, std::vector<Excerpt> excerpts) {
  return {[paths = std::move(paths), excerpts = std::move(excerpts)](Row row) {
    const Excerpt& excerpt = excerpts.at(*row[0].data<int64_t>());
    const std::string& path = paths.at(excerpt.file);
    try {
      naming_file(path, [&] { row = sphere_row(path, excerpt); });
    } catch (const io::FileError& error) {
      throw RuntimeError("cannot read '{}': {}", path, error.code().message());
    }
    return row;
  }};
}

}  // namespace ascus::data::audio
