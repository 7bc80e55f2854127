#include "core/tensor.h"

#include <atomic>
#include <cstring>
#include <vector>

#include "core/element.h"
#include "core/strides.h"

namespace ascus {
namespace {

std::shared_ptr<Storage> allocate(const Type& type, Device* device) {
  const std::int64_t bytes = byte_count(type);
  if (!holds_strings(type.dtype)) return std::make_shared<Storage>(bytes, device);
  auto strings = std::make_shared<std::vector<std::string>>(element_count(type.shape));
  return std::make_shared<Storage>(strings->data(), bytes, strings);
}

void check_rank(const Type& type) {
  if (type.shape.size() > kLargestRank) [[unlikely]] {
    throw ValueError("a tensor has at most {} axes, but this one would have {}", kLargestRank, type.rank());
  }
}

}  // namespace

void copy_elements(DType dtype, const std::byte* from, std::byte* to, std::int64_t count) {
  if (holds_strings(dtype)) {
    std::copy_n(reinterpret_cast<const std::string*>(from), count, reinterpret_cast<std::string*>(to));
  } else if (count > 0) {
    std::memcpy(to, from, count * itemsize(dtype));
  }
}

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> count{0};
  return count.fetch_add(1, std::memory_order_relaxed) + 1;
}

DType weak_type(DType dtype, const Number& number, std::string_view op) {
  if (std::holds_alternative<bool>(number)) return promote(dtype, DType::Bool, op);
  if (is_inexact(dtype)) return dtype;
  if (std::holds_alternative<double>(number)) return promote(dtype, DType::Float32, op);
  const DType checked = promote(dtype, DType::Int64, op);
  return dtype == DType::Bool ? checked : dtype;
}

Tensor Tensor::empty(Type type) {
  auto storage = allocate(type, nullptr);
  Strides strides = contiguous_strides(type.shape);
  return over(std::move(storage), std::move(type), std::move(strides));
}

Tensor Tensor::empty(Type type, Strides strides, Device* device) {
  auto storage = allocate(type, device);
  return over(std::move(storage), std::move(type), std::move(strides));
}

Tensor Tensor::over(std::shared_ptr<Storage> storage, Type type, Strides strides, std::int64_t offset) {
  auto node = std::make_shared<Node>();
  node->type = std::move(type);
  check_rank(node->type);
  node->strides = std::move(strides);
  node->storage = std::move(storage);
  node->offset = offset;
  node->id = next_serial();
  return Tensor(std::move(node));
}

Tensor Tensor::scalar(const Number& value, DType dtype) {
  Tensor result = empty({dtype, {}});
  visit_numeric(dtype, [&]<class T>() {
    *result.data<T>() = std::visit([](auto number) { return convert_element<T>(number); }, value);
  });
  return result;
}

Tensor Tensor::copy_of(const void* data, Type type) {
  Tensor result = empty(std::move(type));
  copy_elements(result.dtype(), static_cast<const std::byte*>(data), result.bytes(), result.size());
  return result;
}

Tensor Tensor::placeholder(Type type) { return abstract(std::move(type), {}); }

Tensor Tensor::abstract(Type type, Symbol symbol, const Tensor& inner) {
  auto node = std::make_shared<Node>();
  node->type = std::move(type);
  check_rank(node->type);
  node->id = next_serial();
  node->symbol = symbol;
  node->inner = inner.node_;
  return Tensor(std::move(node));
}

Tensor Tensor::renamed() const {
  auto node = std::make_shared<Node>(*node_);
  node->id = next_serial();
  return Tensor(std::move(node));
}

bool Tensor::is_contiguous() const { return ascus::is_contiguous(shape(), strides()); }

Tensor Tensor::frozen() const {
  if (!is_concrete() || holds_strings(dtype())) return *this;
  auto node = std::make_shared<Node>(*node_);
  node->storage = storage()->snapshot();
  return Tensor(std::move(node));
}

Tensor Tensor::packed() const {
  if (is_contiguous()) return *this;
  Tensor result = empty(type());
  const std::int64_t run = strides().back() == 1 ? shape().back() : Dim(1);
  const std::int64_t item = itemsize(dtype());
  for (std::int64_t i = 0, count = size(); i < count; i += run) {
    copy_elements(dtype(), bytes() + offset_of(i, shape(), strides()) * item, result.bytes() + i * item, run);
  }
  return result;
}

}  // namespace ascus
