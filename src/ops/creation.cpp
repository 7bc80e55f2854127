#include "ops/creation.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ascus {
namespace {

class SizeValue final : public Composite {
 public:
  explicit SizeValue(Dim size) : size_(size) {}
  std::string_view name() const override { return "size"; }
  Attributes attributes() const override { return {{"size", size_}}; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<SizeValue>(sizes(size_));
  }
  Types infer(Inputs /*inputs*/) const override { return {{DType::Int64, {}}}; }
  Tensors decompose(Inputs /*inputs*/) const override {
    return {Tensor::scalar(std::int64_t{size_}, DType::Int64)};
  }

 private:
  Dim size_;
};

}  // namespace

Tensor size_as_scalar(Dim size, DType dtype) {
  return size.is_symbolic() ? cast(apply<SizeValue>({}, size), dtype)
                            : Tensor::scalar(std::int64_t{size}, dtype);
}

Tensor constant(const Type& type, const Number& value) {
  return broadcast_to(Tensor::scalar(value, type.dtype), type.shape);
}

Tensor cotangent_of(const Backward& backward, std::size_t result) {
  return backward.cotangents[result] ? backward.cotangents[result] : zeros_like(backward.outputs[result]);
}

Tensors cotangents_of(const Backward& backward, std::size_t first) {
  Tensors cotangents;
  for (std::size_t i = first; i < backward.outputs.size(); ++i)
    cotangents.push_back(cotangent_of(backward, i));
  return cotangents;
}

Tensor full(const Type& type, const Number& value) { return copy(constant(type, value)); }

Tensor iota(Dim count, DType dtype) {
  check_addressable({DType::Int64, {count}});
  return cast(apply<Iota>({}, count), dtype);
}

Tensor one_hot(const Tensor& indices, Dim depth) {
  if (!is_integer(indices.dtype()))
    throw TypeError("one_hot: indices must be integers, but are {}", indices.type());
  // Float32 compares fastest, and tells integers apart up to 2^24.
  const DType compared = depth < (1 << 24) ? DType::Float32 : DType::Int64;
  return equal(expand_dims(cast(indices, compared), -1), iota(depth, compared));
}

Tensors Iota::apply_to(const Slices& slices) const {
  return {iota(slices.results[0].shape[0]) + Tensor::scalar(slices.result_start[0], DType::Int64)};
}

}  // namespace ascus
