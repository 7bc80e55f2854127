#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "core/device.h"

namespace ascus {

/// Memory from two functions in a user's library:
///
///     void* allocate(size_t bytes, int device, void* stream);
///     void release(void* address, size_t bytes, void* stream);
///
/// The stream is null. On a device, all work has finished when memory is released.
class PluggedAllocator final : public Allocator {
 public:
  PluggedAllocator(const std::string& path, const std::string& allocate, const std::string& release);

  /// Says where its memory lies from now on; null is the host.
  void serve(Device* device, int device_number);

  std::byte* take(std::int64_t bytes) override;
  void give(std::byte* data, std::int64_t bytes) noexcept override;

 private:
  struct Loan {
    void* address;
    Device* device;
  };

  void* (*allocate_)(std::size_t, int, void*);
  void (*release_)(void*, std::size_t, void*);
  std::mutex mutex_;
  Device* device_ = nullptr;
  int device_number_ = 0;
  std::unordered_map<std::byte*, Loan> loans_;  ///< By their aligned addresses.
};

}  // namespace ascus
