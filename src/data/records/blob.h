#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"
#include "data/records/header.h"

// The payload of a row's arrays and bytes.

namespace ascus::data::records {

/// Appends the payload of `columns`, which are the memory of each blob field. Returns how many bytes the
/// compression of integers saved.
std::int64_t encode_blob(const Header& header, const std::vector<std::string_view>& columns,
                         std::string& payload);

/// The stored bytes of each of `count` blob fields.
std::vector<std::string_view> split_blob(std::string_view payload, std::size_t count);

/// One part of `split_blob` as an array, or as Bytes of shape (1,).
Tensor decode_blob_field(const Field& field, std::string_view stored, bool compressed);

/// `sizes` with any -1 replaced so that they make `count` elements, or nothing if they cannot.
std::optional<Shape> fitted_shape(const std::vector<std::int64_t>& sizes, std::int64_t count);

}  // namespace ascus::data::records
