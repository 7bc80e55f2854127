#include "core/backend.h"

#include <array>

#include "core/error.h"
#include "core/lru_cache.h"
#include "core/overlap.h"
#include "core/strides.h"

namespace ascus {
namespace {

const Backend* current_backend = nullptr;

void copy_elements(const Tensor& to, const Tensor& from) {
  if (to.size() == 0) return;
  thread_local LruCache<KernelPtr> copiers(512);
  Signature key;
  key.add(to.type());
  key.add(to.strides());
  key.add(from.strides());
  const KernelPtr kernel =
      copiers.get(key, [&] { return backend().copier(Operand::of(from), Operand::of(to)); });
  const std::array addresses{from.bytes(), to.bytes()};
  kernel->run(addresses.data(), nullptr);
}

}  // namespace

const Backend& backend() {
  ensure(current_backend != nullptr, "initialize() was not called");
  return *current_backend;
}

void set_backend(const Backend& chosen) { current_backend = &chosen; }

KernelPtr lower_unless_empty(const Primitive& primitive, Lowering& lowering) {
  const auto has_elements = [](const Operand& output) { return element_count(output.type.shape) > 0; };
  if (std::ranges::any_of(lowering.outputs, has_elements)) return backend().lower(primitive, lowering);
  for (Operand& output : lowering.outputs) output.strides = contiguous_strides(output.type.shape);
  return nullptr;
}

void copy_into(const Tensor& to, const Tensor& from) {
  if (to.dtype() == DType::String) throw TypeError("a tensor of strings cannot be written in place");
  to.storage()->prepare_write();
  if (!overlap(*to.storage(), *from.storage())) {
    copy_elements(to, from);
    return;
  }
  const Tensor staged = Tensor::empty(from.type());
  copy_elements(staged, from);
  copy_elements(to, staged);
}

Tensor with_strides(const Tensor& tensor, const Strides& strides) {
  if (tensor.dtype() == DType::String) return Tensor::copy_of(tensor.packed().bytes(), tensor.type());
  Tensor result = Tensor::empty(tensor.type(), strides);
  copy_elements(result, tensor);
  return result;
}

}  // namespace ascus
