#include "core/backend.h"

#include <array>

#include "core/error.h"
#include "core/lru_cache.h"
#include "core/strides.h"

namespace ascus {

std::atomic<Device*> detail::active_device = nullptr;
std::atomic<bool> detail::has_used_device = false;
std::atomic<std::int64_t> detail::backend_epoch = 0;

namespace {

std::atomic<const Backend*> current_backend = nullptr;

void run_copier(const Tensor& to, const Tensor& from) {
  if (to.size() == 0) return;
  thread_local LruCache<KernelPtr> copiers(512);
  Signature key;
  key.add(backend_epoch());
  key.add(to.type());
  key.add(to.strides());
  key.add(from.strides());
  const KernelPtr kernel =
      copiers.get(key, [&] { return backend().copier(Operand::of(from), Operand::of(to)); });
  const std::array addresses{from.address_on(active_device()), to.address_on(active_device())};
  kernel->run(addresses.data(), nullptr);
}

}  // namespace

Reach Operand::reach() const {
  if (element_count(type.shape) == 0) return {};
  std::int64_t before = 0;
  std::int64_t after = 0;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const std::int64_t distance = (type.shape[axis] - 1) * strides[axis];
    (distance < 0 ? before : after) += std::abs(distance);
  }
  return {before * itemsize(type.dtype), (before + after + 1) * itemsize(type.dtype)};
}

const Backend& backend() {
  ensure(current_backend != nullptr, "initialize() was not called");
  return *current_backend;
}

void set_backend(const Backend& chosen) {
  if (chosen.device() != nullptr) detail::has_used_device = true;
  current_backend = &chosen;
  detail::active_device = chosen.device();
  ++detail::backend_epoch;
}

KernelPtr lower_unless_empty(const Primitive& primitive, Lowering& lowering) {
  const auto has_elements = [](const Operand& output) { return element_count(output.type.shape) > 0; };
  if (std::ranges::any_of(lowering.outputs, has_elements)) return backend().lower(primitive, lowering);
  for (Operand& output : lowering.outputs) output.strides = contiguous_strides(output.type.shape);
  return nullptr;
}

void copy_into(const Tensor& to, const Tensor& from) {
  if (to.dtype() == DType::String) throw TypeError("a tensor of strings cannot be written in place");
  to.storage()->prepare_write();
  if (!to.storage()->overlaps(*from.storage())) {
    run_copier(to, from);
    return;
  }
  run_copier(to, row_major_copy(from));
}

Tensor with_strides(const Tensor& tensor, const Strides& strides) {
  if (tensor.dtype() == DType::String) return Tensor::copy_of(tensor.packed().bytes(), tensor.type());
  Tensor result = Tensor::empty(tensor.type(), strides, active_device());
  run_copier(result, tensor);
  return result;
}

Tensor row_major_copy(const Tensor& tensor) {
  return with_strides(tensor, contiguous_strides(tensor.shape()));
}

Tensor copy_to_host(const Tensor& tensor) {
  Device* const device = active_device();
  if (device == nullptr || tensor.size() == 0 || tensor.storage()->sole_holder() == nullptr)
    return tensor.is_contiguous() ? Tensor::copy_of(tensor.bytes(), tensor.type()) : tensor.packed();
  const Tensor packed = tensor.is_contiguous() ? tensor : row_major_copy(tensor);
  Tensor result = Tensor::empty(tensor.type());
  device->download(result.bytes(), packed.address_on(device), byte_count(tensor.type()));
  return result;
}

}  // namespace ascus
