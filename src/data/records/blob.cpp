#include "data/records/blob.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "io/bytes.h"

// A lone column is the whole payload; each of several has a big-endian 64-bit length before it.
//
// Compressed integers are a big-endian 32-bit count, a 2-bit code for each (the first in the top bits of a
// byte), and then each as a signed little-endian integer of 2^code bytes.

namespace ascus::data::records {
namespace {

using std::int64_t;

constexpr int kCountBytes = 4;

int width_code(int64_t value) {
  if (std::in_range<std::int8_t>(value)) return 0;
  if (std::in_range<std::int16_t>(value)) return 1;
  return std::in_range<std::int32_t>(value) ? 2 : 3;
}

int code_shift(std::size_t position) { return 6 - 2 * static_cast<int>(position % 4); }

template <class T>
void compress(std::string_view elements, std::string& output) {
  const std::size_t count = elements.size() / sizeof(T);
  io::append_big_endian(output, count, kCountBytes);
  const std::size_t codes = output.size();
  output.resize(codes + (count + 3) / 4);
  for (std::size_t i = 0; i < count; ++i) {
    T value = 0;
    std::memcpy(&value, &elements[i * sizeof(T)], sizeof(T));
    const int code = width_code(value);
    output[codes + i / 4] = static_cast<char>(output[codes + i / 4] | code << code_shift(i));
    io::append_little_endian(output, value, 1 << code);
  }
}

template <class Stored>
int64_t take_integer(std::string_view& bytes) {
  if (bytes.size() < sizeof(Stored)) throw RuntimeError("its compressed integers stop short");
  Stored value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(Stored));
  bytes.remove_prefix(sizeof(Stored));
  return value;
}

template <class T>
void expand(std::string_view stored, const Tensor& array) {
  const int64_t count = array.size();
  const std::string_view codes = stored.substr(kCountBytes, (count + 3) / 4);
  std::string_view values = stored.substr(kCountBytes + codes.size());
  T* output = array.data<T>();
  for (int64_t i = 0; i < count; ++i) {
    switch (static_cast<std::uint8_t>(codes[i / 4]) >> code_shift(i) & 3) {
      case 0:
        output[i] = take_integer<std::int8_t>(values);
        break;
      case 1:
        output[i] = take_integer<std::int16_t>(values);
        break;
      case 2:
        output[i] = take_integer<std::int32_t>(values);
        break;
      default:
        output[i] = take_integer<int64_t>(values);
    }
  }
}

Tensor empty_array(const Field& field, int64_t count) {
  std::optional<Shape> shape = fitted_shape(*field.shape, count);
  if (!shape) {
    throw RuntimeError("the {} elements of its column '{}' do not make the shape {}", count, field.name,
                       Ints(field.shape->begin(), field.shape->end()));
  }
  return Tensor::empty({field.dtype, *shape});
}

}  // namespace

int64_t encode_blob(const Header& header, const std::vector<std::string_view>& columns,
                    std::string& payload) {
  if (columns.empty()) payload.append(4, 0);
  int64_t saved = 0;
  std::string compressed;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string_view stored = columns[i];
    const DType dtype = header.blob_fields[i].dtype;
    if (header.compressed && is_integer(dtype)) {
      compressed.clear();
      (dtype == DType::Int32 ? compress<std::int32_t> : compress<int64_t>)(stored, compressed);
      saved += std::ssize(stored) - std::ssize(compressed);
      stored = compressed;
    }
    if (columns.size() > 1) io::append_big_endian(payload, stored.size(), kLengthBytes);
    payload += stored;
  }
  return saved;
}

std::vector<std::string_view> split_blob(std::string_view payload, std::size_t count) {
  if (count == 1) return {payload};
  std::vector<std::string_view> parts;
  while (parts.size() < count) {
    const std::uint64_t size = io::big_endian(payload.substr(0, kLengthBytes));
    if (std::ssize(payload) < kLengthBytes || size > payload.size() - kLengthBytes) {
      throw RuntimeError("its arrays and bytes stop short");
    }
    parts.push_back(payload.substr(kLengthBytes, size));
    payload.remove_prefix(kLengthBytes + size);
  }
  return parts;
}

Tensor decode_blob_field(const Field& field, std::string_view stored, bool compressed) {
  if (field.dtype == DType::Bytes) {
    Tensor bytes = Tensor::empty({DType::Bytes, {1}});
    *bytes.data<std::string>() = stored;
    return bytes;
  }
  if (compressed && is_integer(field.dtype)) {
    const auto count = static_cast<int64_t>(io::big_endian(stored.substr(0, kCountBytes)));
    if (kCountBytes + (count + 3) / 4 + count > std::ssize(stored)) {
      throw RuntimeError("its compressed integers stop short");
    }
    Tensor array = empty_array(field, count);
    (field.dtype == DType::Int32 ? expand<std::int32_t> : expand<int64_t>)(stored, array);
    return array;
  }
  const int64_t width = itemsize(field.dtype);
  if (std::ssize(stored) % width != 0)
    throw RuntimeError("its column '{}' ends inside an element", field.name);
  Tensor array = empty_array(field, std::ssize(stored) / width);
  std::ranges::copy(stored, array.data<char>());
  return array;
}

std::optional<Shape> fitted_shape(const std::vector<int64_t>& sizes, int64_t count) {
  int64_t known = 1;
  for (const int64_t size : sizes) {
    if (size != -1 && (size < 0 || __builtin_mul_overflow(known, size, &known))) return std::nullopt;
  }
  const auto unknown = std::ranges::count(sizes, -1);
  if (unknown > 1 || (unknown == 1 ? known == 0 || count % known != 0 : known != count)) return std::nullopt;
  Shape shape;
  for (const int64_t size : sizes) shape.push_back(size == -1 ? count / known : size);
  return shape;
}

}  // namespace ascus::data::records
