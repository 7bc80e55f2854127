#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "api/library/inside.h"
#include "core/backend.h"
#include "core/error.h"
#include "core/strides.h"
#include "io/file.h"
#include "io/mindir/model.h"

namespace mindspore {
namespace {

using Sizes = std::vector<std::int64_t>;

ascus::Type type_of(const MSTensor::Impl& tensor) {
  return {dtype_of(tensor.type), ascus::Shape(tensor.shape.begin(), tensor.shape.end())};
}

/// Zero for what has no elements, or cannot have them.
std::size_t bytes_of(const MSTensor::Impl& tensor) {
  std::size_t bytes = 0;
  guarded([&] { bytes = ascus::byte_count(type_of(tensor)); });
  return bytes;
}

std::shared_ptr<void> held(const void* data, bool is_owned) {
  return {const_cast<void*>(data), is_owned ? std::free : +[](void* /*data*/) noexcept {}};
}

MSTensor* on_heap(const MSTensor& tensor) { return tensor == nullptr ? nullptr : new MSTensor(tensor); }

const MSTensor::Impl& or_empty(const std::shared_ptr<MSTensor::Impl>& impl) {
  static const MSTensor::Impl kEmpty;
  return impl ? *impl : kEmpty;
}

}  // namespace

ascus::DType dtype_of(enum DataType type) {
  const auto dtype = ascus::io::mindir::dtype_of_id(static_cast<std::int64_t>(type));
  if (!dtype || *dtype == ascus::DType::String)
    throw ascus::TypeError("the DataType {} is not one of numbers", static_cast<int>(type));
  return *dtype;
}

ascus::Tensor to_engine(const MSTensor& tensor) {
  const MSTensor::Impl& inside = required(Inside::of(tensor).get(), "a tensor");
  if (std::ranges::any_of(inside.shape, [](std::int64_t size) { return size < 0; }))
    throw ascus::ValueError("the tensor '{}' has an open size; give it a shape first", inside.name);
  const ascus::Type type = type_of(inside);
  const std::int64_t bytes = ascus::byte_count(type);
  if (bytes == 0) return ascus::Tensor::empty(type);
  if (!inside.data) throw ascus::ValueError("the tensor '{}' has no data", inside.name);
  if (reinterpret_cast<std::uintptr_t>(inside.data.get()) % ascus::itemsize(type.dtype) != 0)
    return ascus::Tensor::copy_of(inside.data.get(), type);
  return ascus::Tensor::over(std::make_shared<ascus::Storage>(inside.data.get(), bytes, inside.data), type,
                             ascus::contiguous_strides(type.shape));
}

MSTensor described(const ascus::Type& type, std::string name) {
  MSTensor tensor;
  *Inside::of(tensor) = {std::move(name), static_cast<enum DataType>(ascus::io::mindir::type_id(type.dtype)),
                         Sizes(type.shape.begin(), type.shape.end())};
  return tensor;
}

MSTensor from_engine(const ascus::Tensor& tensor, std::string name) {
  // A result may be a view of an input, or a constant of the model.
  const auto own = std::make_shared<ascus::Tensor>(tensor.packed());
  if (own->storage() == tensor.storage()) *own = ascus::Tensor::copy_of(own->bytes(), own->type());
  MSTensor made = described(tensor.type(), std::move(name));
  Inside::of(made)->data = std::shared_ptr<void>(own, own->bytes());
  return made;
}

MSTensor::MSTensor() : impl_(std::make_shared<Impl>()) {}
MSTensor::MSTensor(std::nullptr_t) {}

MSTensor::MSTensor(const std::string& name, enum DataType type, const Sizes& shape, const void* data,
                   std::size_t data_len)
    : impl_(std::make_shared<Impl>(Impl{name, type, shape})) {
  if (data == nullptr || (data_len == 0 && ElementNum() == 0)) return;
  if (data_len == 0 || data_len != DataSize() || MutableData() == nullptr) {
    impl_.reset();
    return;
  }
  std::memcpy(impl_->data.get(), data, data_len);
}

MSTensor* MSTensor::CreateTensor(const std::string& name, enum DataType type, const Sizes& shape,
                                 const void* data, std::size_t data_len) {
  return on_heap(MSTensor(name, type, shape, data, data_len));
}

MSTensor* MSTensor::CreateRefTensor(const std::string& name, enum DataType type, const Sizes& shape,
                                    const void* data, std::size_t data_len, bool own_data) {
  MSTensor tensor(name, type, shape, nullptr, 0);
  if (data_len != tensor.DataSize()) return nullptr;
  tensor.impl_->data = held(data, own_data);
  return on_heap(tensor);
}

MSTensor* MSTensor::CreateTensorFromFile(const std::string& file, enum DataType type, const Sizes& shape) {
  MSTensor tensor(file, type, shape, nullptr, 0);
  const Status status = guarded([&] {
    ascus::io::InputFile input(file);
    if (shape.empty()) tensor.SetShape({input.size() / ascus::itemsize(dtype_of(type))});
    if (std::cmp_not_equal(tensor.DataSize(), input.size()))
      throw ascus::ValueError("the file has another size");
    input.read({0, input.size()}, &required(static_cast<char*>(tensor.MutableData()), "the memory"));
  });
  return status.IsOk() ? on_heap(tensor) : nullptr;
}

MSTensor* MSTensor::StringsToTensor(const std::string& name, const std::vector<std::string>& strings) {
  MSTensor tensor(name, DataType::kObjectTypeString, {std::ssize(strings)}, nullptr, 0);
  tensor.impl_->strings = strings;
  return on_heap(tensor);
}

std::vector<std::string> MSTensor::TensorToStrings(const MSTensor& tensor) {
  return or_empty(tensor.impl_).strings;
}

MSTensor* MSTensor::Clone() const {
  if (!impl_) return nullptr;
  const MSTensor copy(impl_->name, impl_->type, impl_->shape, impl_->data.get(), DataSize());
  if (copy != nullptr) copy.impl_->strings = impl_->strings;
  return on_heap(copy);
}

void MSTensor::DestroyTensorPtr(MSTensor* tensor) { delete tensor; }

std::string MSTensor::Name() const { return or_empty(impl_).name; }
enum DataType MSTensor::DataType() const { return or_empty(impl_).type; }
const Sizes& MSTensor::Shape() const { return or_empty(impl_).shape; }
std::size_t MSTensor::DataSize() const {
  return impl_ && impl_->type != DataType::kTypeUnknown ? bytes_of(*impl_) : 0;
}
std::shared_ptr<const void> MSTensor::Data() const { return or_empty(impl_).data; }

std::int64_t MSTensor::ElementNum() const {
  if (!impl_ || std::ranges::any_of(Shape(), [](std::int64_t size) { return size < 0; })) return -1;
  return ascus::element_count(ascus::Shape(Shape().begin(), Shape().end()));
}

void* MSTensor::MutableData() {
  if (!impl_) return nullptr;
  if (!impl_->data && DataSize() > 0) impl_->data = held(std::calloc(DataSize(), 1), true);
  return impl_->data.get();
}

void MSTensor::SetTensorName(const std::string& name) {
  if (impl_) impl_->name = name;
}

void MSTensor::SetShape(const Sizes& shape) {
  if (!impl_) return;
  const std::size_t before = DataSize();
  impl_->shape = shape;
  if (DataSize() != before) impl_->data.reset();
}

void MSTensor::SetDataType(enum DataType type) {
  if (!impl_) return;
  const std::size_t before = DataSize();
  impl_->type = type;
  if (DataSize() != before) impl_->data.reset();
}

void MSTensor::SetData(void* data, bool own_data) {
  if (impl_ && data != impl_->data.get()) impl_->data = held(data, own_data);
}

}  // namespace mindspore
