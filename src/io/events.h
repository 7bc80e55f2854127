#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/tensor.h"

// Summary event files. A file is a run of records, each a u64 length, its checksum, an Event and its
// checksum (see `masked_crc32c`). The first Event names the version. The messages are Protocol Buffers:
//
//   Event      1 wall_time, 2 step, 3 version, 4 graph, 5 Summary
//   Summary    1 Value (repeated)
//   Value      1 tag, and one of 3 scalar, 4 Image, 8 Tensor, 9 Histogram, 10 loss landscape
//   Image      1 height, 2 width, 3 channels, 4 PNG
//   Tensor     1 dims (repeated), 2 dtype, 3 elements (packed floats)
//   Histogram  1 Bucket (repeated), 2 NaNs, 3 and 4 infinities (positive first), 5 max, 6 min, 7 sum, 8 count
//   Bucket     1 left, 2 width, 3 count
//
// TensorBoard's files have the same records, Events and Images, and other numbers within a Value.

namespace ascus::io {

// Each of these gives a Summary of one Value. Joined, they are a Summary of them all.

std::string scalar_summary(std::string_view tag, float value);
std::string image_summary(std::string_view tag, std::int32_t height, std::int32_t width,
                          std::string_view png);
/// `floats` holds, as float32, the elements of a tensor whose dtype has the format's number `dtype`.
std::string tensor_summary(std::string_view tag, std::int32_t dtype, const Tensor& floats);
std::string histogram_summary(std::string_view tag, const Tensor& doubles, bool is_for_tensorboard);

/// An Event as a record.
std::string framed(std::string_view event);

}  // namespace ascus::io
