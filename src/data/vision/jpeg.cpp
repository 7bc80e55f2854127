#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

#include "core/error.h"
#include "data/vision/codecs.h"
#include "data/vision/image.h"

// It needs FILE and size_t first, and jerror.h needs it.
#include <jpeglib.h>
// (Keeps the formatter from sorting the two.)
#include <jerror.h>

namespace ascus::data {
namespace {

/// Real files have about ten. Each costs a pass over the whole image, for a few bytes of file.
constexpr int kMostScans = 500;

/// The library expects a longjmp from here, and so is just as safe to unwind through.
[[noreturn]] void fail(j_common_ptr common) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  common->err->format_message(common, message.data());
  throw ValueError("{}: {}", common->is_decompressor ? "the JPEG is corrupt" : "cannot write a JPEG",
                   message.data());
}

/// Photoshop, which writes nearly all CMYK files, inverts the inks.
Tensor rgb_from_inks(const Tensor& inks) {
  Tensor result = Tensor::empty({DType::UInt8, {inks.dim(0), inks.dim(1), 3}});
  const auto* from = inks.data<std::uint8_t>();
  auto* to = result.data<std::uint8_t>();
  for (std::int64_t pixel = inks.size() / 4; pixel > 0; --pixel, from += 4) {
    for (int channel = 0; channel < 3; ++channel) *to++ = (from[channel] * from[3] + 127) / 255;
  }
  return result;
}

struct Compressor {
  Compressor() {
    info.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    jpeg_create_compress(&info);
    info.client_data = this;
    info.dest = &destination;
    destination.init_destination = [](j_compress_ptr info) { grow(info); };
    destination.empty_output_buffer = grow;
    destination.term_destination = [](j_compress_ptr) {};
  }
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  ~Compressor() { jpeg_destroy_compress(&info); }

  static boolean grow(j_compress_ptr info) {
    std::vector<std::uint8_t>& bytes = static_cast<Compressor*>(info->client_data)->bytes;
    const std::size_t used = bytes.size();
    bytes.resize(2 * used + 16384);
    info->dest->next_output_byte = bytes.data() + used;
    info->dest->free_in_buffer = bytes.size() - used;
    return TRUE;
  }

  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  jpeg_destination_mgr destination{};
  std::vector<std::uint8_t> bytes;
};

}  // namespace

struct JpegReader::State {
  State() {
    info.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = note;
    jpeg_create_decompress(&info);
    info.client_data = this;
    info.progress = &progress;
    progress.progress_monitor = [](j_common_ptr common) {
      if (of(common).info.input_scan_number > kMostScans) {
        throw ValueError("the JPEG is corrupt: it has more than {} scans", kMostScans);
      }
    };
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { jpeg_destroy_decompress(&info); }

  static State& of(j_common_ptr common) { return *static_cast<State*>(common->client_data); }

  /// The library only warns of a file that is cut short, and paints the rest grey. One that lacks nothing but
  /// its end marker is whole; only a file of one Huffman scan can be known to be such.
  static void note(j_common_ptr common, int) {
    State& state = of(common);
    const int code = state.errors.msg_code;
    if (code == JWRN_JPEG_EOF) state.ran_out = true;
    if (state.ran_out &&
        (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC || !state.has_one_huffman_scan)) {
      throw ValueError("the JPEG is corrupt: the file is truncated");
    }
  }

  Tensor decode(Colours colours, Region& region) {
    const bool grey = colours == Colours::Grey || (colours == Colours::AsStored && info.num_components == 1);
    info.out_color_space = grey ? JCS_GRAYSCALE : JCS_RGB;
    if (info.num_components == 4) info.out_color_space = JCS_CMYK;
    jpeg_start_decompress(&info);

    // Colour is stored coarsely and blended from its neighbours, so a strip's edges differ from the image's.
    const std::int64_t margin = std::int64_t{4} * info.max_h_samp_factor;
    auto left = static_cast<JDIMENSION>(std::max<std::int64_t>(region.left - margin, 0));
    auto width = static_cast<JDIMENSION>(
        std::min<std::int64_t>(region.left + region.width + margin, info.output_width) - left);
    if (width < info.output_width) jpeg_crop_scanline(&info, &left, &width);
    if (region.top > 0) jpeg_skip_scanlines(&info, region.top);

    Tensor strip =
        Tensor::empty({DType::UInt8, {region.height, std::int64_t{width}, info.output_components}});
    std::vector<JSAMPROW> rows(region.height);
    for (std::int64_t y = 0; y < region.height; ++y) {
      rows[y] = strip.data<JSAMPLE>() + y * width * info.output_components;
    }
    for (std::int64_t y = 0; y < region.height;) {
      const JDIMENSION count = jpeg_read_scanlines(&info, &rows[y], region.height - y);
      if (count == 0) throw ValueError("the JPEG is corrupt: it has too few rows");
      y += count;
    }
    region.top = 0;
    region.left -= left;
    return info.output_components == 4 ? rgb_from_inks(strip) : strip;
  }

  jpeg_decompress_struct info{};
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{};
  bool has_one_huffman_scan = false;
  bool has_end_marker = false;
  bool ran_out = false;
};

JpegReader::JpegReader(Encoded data) : state_(std::make_unique<State>()) {
  jpeg_decompress_struct& info = state_->info;
  jpeg_mem_src(&info, data.data(), data.size());
  jpeg_read_header(&info, TRUE);
  check_decodable(extent());
  state_->has_one_huffman_scan = jpeg_has_multiple_scans(&info) == FALSE && info.arith_code == FALSE;
  state_->has_end_marker = data[data.size() - 2] == 0xFF && data.back() == JPEG_EOI;
}

JpegReader::~JpegReader() = default;

Extent JpegReader::extent() const { return {state_->info.image_height, state_->info.image_width}; }

Tensor JpegReader::read(Colours colours) {
  Region whole{0, 0, extent().height, extent().width};
  return state_->decode(colours, whole);
}

Tensor JpegReader::read_around(Region& region) {
  // Whether a truncated file is noticed must not depend on where a random crop falls.
  return state_->has_end_marker ? state_->decode(Colours::Rgb, region) : read(Colours::Rgb);
}

Tensor write_jpeg(const Tensor& image, int quality) {
  const Frames frames = frames_of(image);
  Compressor compressor;
  jpeg_compress_struct& info = compressor.info;
  info.image_height = as_int(frames.height);
  info.image_width = as_int(frames.width);
  info.input_components = as_int(frames.channels);
  info.in_color_space = frames.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, quality, TRUE);
  jpeg_start_compress(&info, TRUE);
  for (std::int64_t y = 0; y < frames.height; ++y) {
    JSAMPROW row = image.data<JSAMPLE>() + y * frames.width * frames.channels;
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  const std::int64_t size = info.dest->next_output_byte - compressor.bytes.data();
  return Tensor::copy_of(compressor.bytes.data(), {DType::UInt8, {size}});
}

}  // namespace ascus::data
