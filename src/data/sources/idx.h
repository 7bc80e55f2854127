#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/shape.h"

namespace ascus::data {

struct IdxArray {
  Shape shape;
  std::vector<std::uint8_t> elements;
};

/// Reads a whole IDX file of unsigned bytes with `rank` axes, gzipped or not. Every error names the file.
/// A `wide` one holds 32-bit integers, whose bytes become one more axis, with the most significant first.
IdxArray read_idx(const std::string& path, int rank, bool wide);

}  // namespace ascus::data
