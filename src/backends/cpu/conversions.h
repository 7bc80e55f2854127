#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace ascus::cpu {

using RunFunction = void (*)(const std::byte* from, std::byte* to, std::size_t count);

/// From neighbouring elements of a dtype to its lanes, and back.
RunFunction run_loader(DType dtype);
RunFunction run_storer(DType dtype);
/// From floats to UInt8 or Int8, which wrap to the same bits.
RunFunction run_byte_storer();
/// From one element to a run of copies of it.
RunFunction run_filler(DType dtype);

}  // namespace ascus::cpu
