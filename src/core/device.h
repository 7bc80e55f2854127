#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "core/allocator.h"
#include "core/function_ref.h"
#include "core/transport.h"

namespace ascus {

/// Moves parcels straight between the devices of a job's ranks.
class DeviceLink {
 public:
  virtual ~DeviceLink() = default;
  /// Queues the transfers on the calling thread's stream. Every peer must be about to queue its side.
  virtual void exchange(std::span<const Parcel> outgoing, std::span<const Parcel> incoming) = 0;
};

/// Gives every rank the bytes that rank 0 passes.
using Sharer = FunctionRef<std::string(std::string)>;

/// A processor whose memory the host cannot address. Its addresses take arithmetic, and nothing else.
///
/// Work joins the calling thread's stream, and runs in that order, later. A process uses at most one device,
/// which is never destroyed.
class Device : public Allocator {
 public:
  /// New memory that holds a copy of the host's bytes. The transfer need not wait for the stream.
  virtual Block receive(const std::byte* from, std::int64_t bytes) = 0;
  /// The host's bytes may change as soon as this returns.
  virtual void upload(std::byte* to, const std::byte* from, std::int64_t bytes) = 0;
  /// Waits for all work so far.
  virtual void download(std::byte* to, const std::byte* from, std::int64_t bytes) = 0;
  virtual void copy(std::byte* to, const std::byte* from, std::int64_t bytes) = 0;
  virtual void synchronize() = 0;
  virtual std::int64_t live_bytes() = 0;

  /// Tells the calling thread's stream from every other.
  virtual std::uint64_t stream_id() = 0;
  /// Whether `record` may be called.
  virtual bool records() const = 0;
  /// Runs nothing, but returns a function that queues all that `launches` would, at the cost of one launch.
  virtual std::function<void()> record(FunctionRef<void()> launches) = 0;

  /// Whether it has the library for `link`.
  virtual bool links() = 0;
  /// All `size` ranks call this together.
  virtual std::unique_ptr<DeviceLink> link(std::int32_t rank, std::int32_t size, Sharer share) = 0;
};

namespace detail {
// Every eager op reads these, so they are not behind calls.
extern std::atomic<Device*> active_device;
extern std::atomic<bool> has_used_device;
}  // namespace detail

/// The device of the back end that evaluates; null if that is the host.
inline Device* active_device() { return detail::active_device.load(std::memory_order_relaxed); }

}  // namespace ascus
