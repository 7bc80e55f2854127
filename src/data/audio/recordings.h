#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/transform.h"

// Sound files. Each reader gives two columns: the Float32 samples `(channels, time)`, of which full scale is
// 1, and the Int32 sample rate.

namespace ascus::data::audio {

/// From the bytes of a WAV file of integer or floating-point samples. Some corpora give the rate as UInt32.
Transform decode_wav(bool has_unsigned_rate);

/// A part of a NIST SPHERE file of 16-bit samples. The times are in seconds.
struct Excerpt {
  std::int64_t file;
  double start;
  double end;
};

/// From an index, as an Int64 scalar, to that one of the `excerpts` of `paths`. Only its own bytes are read.
Transform read_sphere(std::vector<std::string> paths, std::vector<Excerpt> excerpts);

}  // namespace ascus::data::audio
