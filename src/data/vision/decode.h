#pragma once

#include <string>

#include "data/transform.h"
#include "data/vision/codecs.h"
#include "data/vision/cut.h"

// An encoded image is a vector of bytes, or one element of Bytes. `other_formats` decodes what the engine
// cannot: it takes such a vector, and gives a grey or RGB image, or else text that says what is wrong.

namespace ascus::data {

/// As RGB, it takes in a cut that follows it.
Transform decoding(const std::string& name, Colours colours, const Transform& other_formats);

/// Decodes as RGB and cuts. Of a JPEG, it decodes only what the cut needs.
Transform decoding_a_cut(const std::string& name, const Cutter& cutter, const Transform& other_formats);

enum class ImageFormat : std::uint8_t { Jpeg, Png };

/// `setting` is a JPEG's quality, or a PNG's compression level.
Transform encoding(const std::string& name, ImageFormat format, int setting);

}  // namespace ascus::data
