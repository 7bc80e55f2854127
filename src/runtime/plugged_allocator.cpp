#include "runtime/plugged_allocator.h"

#include "graph/shared_library.h"

namespace ascus {

PluggedAllocator::PluggedAllocator(const std::string& path, const std::string& allocate,
                                   const std::string& release) {
  const SharedLibrary library(path);
  allocate_ = library.find<void*(std::size_t, int, void*)>(allocate);
  release_ = library.find<void(void*, std::size_t, void*)>(release);
  if (allocate_ == nullptr || release_ == nullptr)
    throw ValueError("PluggableAllocator: '{}' has no function {}", path,
                     allocate_ == nullptr ? allocate : release);
}

void PluggedAllocator::serve(Device* device, int device_number) {
  const std::lock_guard lock(mutex_);
  device_ = device;
  device_number_ = device_number;
}

std::byte* PluggedAllocator::take(std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  void* const address = allocate_(bytes + kAlignment, device_number_, nullptr);
  if (address == nullptr) throw MemoryError("cannot allocate {} bytes from the PluggableAllocator", bytes);
  std::byte* const aligned =
      static_cast<std::byte*>(address) + (-reinterpret_cast<std::uintptr_t>(address) % kAlignment);
  loans_[aligned] = {address, device_};
  return aligned;
}

void PluggedAllocator::give(std::byte* data, std::int64_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  const auto [address, device] = loans_.extract(data).mapped();
  try {
    if (device != nullptr) device->synchronize();
  } catch (const Error&) {
    // The device has failed, and the next call that can throw will say so.
    return;
  }
  release_(address, bytes + kAlignment, nullptr);
}

}  // namespace ascus
