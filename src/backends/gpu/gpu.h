#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>

#include "backends/gpu/kernel_cache.h"
#include "backends/gpu/memory_pool.h"
#include "backends/gpu/uploader.h"
#include "core/device.h"

namespace ascus::gpu {

/// A driver's device, with its streams, its memory and its kernels.
class Gpu final : public Device {
 public:
  /// Makes the process's one GPU, which is never destroyed: tensors may outlive every static object.
  /// It replaces one that has not allocated anything yet.
  static Gpu& open(std::unique_ptr<Driver> driver, const std::filesystem::path& kernel_folder);
  /// Null until then.
  static Gpu* opened();

  std::byte* take(std::int64_t bytes) override;
  void give(std::byte* address, std::int64_t bytes) noexcept override;
  Block receive(const std::byte* from, std::int64_t bytes) override;
  void upload(std::byte* to, const std::byte* from, std::int64_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::int64_t bytes) override;
  std::int64_t live_bytes() override { return memory().stats().live_bytes; }
  void copy(std::byte* to, const std::byte* from, std::int64_t bytes) override;
  void synchronize() override;
  std::uint64_t stream_id() override { return current_stream().id(); }
  bool records() const override { return is_recording_allowed && !is_blocking; }
  std::function<void()> record(FunctionRef<void()> launches) override;
  bool links() override { return driver_->links(); }
  std::unique_ptr<DeviceLink> link(std::int32_t rank, std::int32_t size, Sharer share) override {
    return driver_->link(rank, size, share);
  }

  /// Gives `work` the queue of this thread's stream.
  void submit(FunctionRef<void(Queue&)> work);
  /// Memory for work that is about to be submitted. A recording of that work keeps it.
  std::shared_ptr<const Block> temporary(std::int64_t bytes);

  Stream& default_stream() { return *streams_[0]; }
  Stream& current_stream();
  void set_current_stream(Stream& stream);
  /// Once there are many, those of the same priority are handed out again in turn.
  Stream& make_stream(int priority);

  Driver& driver() { return *driver_; }
  const Properties& properties() const { return driver_->properties(); }
  MemoryPool& memory() { return memory_; }
  KernelCache& kernels() { return kernels_; }

  Settings settings;
  std::atomic<bool> is_blocking = false;  ///< Whether each launch is waited for.
  std::atomic<bool> is_recording_allowed = true;
  std::atomic<std::int64_t> recording_count = 0;
  std::atomic<std::int64_t> host_kernel_count = 0;  ///< Of those that were made because the GPU lacks one.

 private:
  static constexpr std::size_t kMostStreams = 64;

  Gpu(std::unique_ptr<Driver> driver, const std::filesystem::path& kernel_folder);
  std::span<Stream* const> streams() const { return std::span(streams_).first(stream_count_); }

  std::unique_ptr<Driver> driver_;
  MemoryPool memory_;
  Uploader uploader_;
  KernelCache kernels_;
  /// Brings large tensors, such as the next batch, while the other streams compute.
  Stream transfers_;
  std::mutex recorder_mutex_;
  std::unique_ptr<Queue> recorder_;
  /// Only ever appended to, so that it can be read without a lock.
  std::array<Stream*, kMostStreams> streams_{};
  std::atomic<std::size_t> stream_count_ = 0;
  std::mutex streams_mutex_;
  std::size_t next_to_share_ = 0;
};

/// The GPU that has been opened.
inline Gpu& gpu() { return *Gpu::opened(); }

}  // namespace ascus::gpu
