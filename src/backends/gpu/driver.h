#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/backend.h"
#include "core/device.h"
#include "core/function_ref.h"
#include "ops/window_family.h"

// All that a kind of GPU must supply. Everything else in this folder is shared by the drivers.

namespace ascus::gpu {

/// A point in a queue's work.
class Event {
 public:
  virtual ~Event() = default;
  virtual bool is_done() const = 0;
  virtual void wait() const = 0;
  /// Both must be timed, and done.
  virtual double milliseconds_since(const Event& start) const = 0;
};
using EventPtr = std::shared_ptr<const Event>;

/// A compiled kernel, which only its driver can read.
class Function {
 public:
  virtual ~Function() = default;
};

/// Work that the device does in order. Only `download` and `finish` wait for it. Threads may share one.
class Queue {
 public:
  using Recording = std::function<void(Queue&)>;

  virtual ~Queue() = default;

  /// Runs `groups` groups of `Properties::group_size` threads. The arguments are `addresses`, then `numbers`.
  virtual void launch(const Function& function, std::int64_t groups, std::span<std::byte* const> addresses,
                      std::span<const std::byte> numbers) = 0;
  /// `from` is pinned, and must stay unchanged until this has run.
  virtual void upload(std::byte* to, const std::byte* from, std::int64_t bytes) = 0;
  virtual void download(std::byte* to, const std::byte* from, std::int64_t bytes) = 0;
  virtual void copy(std::byte* to, const std::byte* from, std::int64_t bytes) = 0;

  virtual EventPtr mark(bool is_timed) = 0;
  virtual void wait_for(const Event& event) = 0;
  virtual void finish() = 0;

  /// Keeps what `launches` gives this queue, instead of running it, to be run on any queue later.
  virtual Recording record(FunctionRef<void()> launches) = 0;
};

struct Properties {
  std::string driver;  ///< "cuda" or "opencl".
  std::string name;
  /// All that, besides its source, decides the binary of a kernel.
  std::string target;
  std::int64_t memory_bytes = 0;
  std::int64_t units = 1;       ///< How many groups run at once, at least.
  std::int64_t group_size = 1;  ///< A power of two.
  std::int64_t argument_bytes = 0;
  std::int64_t bytes_per_address = 0;  ///< Of `argument_bytes`.
  bool has_doubles = false;
  int major = 0;  ///< CUDA's compute capability, or OpenCL's version.
  int minor = 0;
};

/// What the user may choose about the drivers' libraries. Kernels read it when they are made.
struct Settings {
  bool matmul_allows_tf32 = false;
  bool conv_allows_tf32 = true;
  bool is_deterministic = false;
  /// By MindSpore's names, for each `Conv::Role`.
  std::array<std::string, 3> conv_algorithms{"normal", "normal", "normal"};
};

/// A batch of matrices as BLAS takes them, in elements.
struct Matrices {
  std::int64_t batch_stride;
  std::int64_t pitch;  ///< Between rows or, if `is_transposed`, between columns.
  bool is_transposed = false;
};

/// (left [rows, depth], right [depth, columns][, bias [columns]]) to a result that is not transposed.
struct Product {
  DType dtype;
  std::int64_t batch;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Matrices left;
  Matrices right;
  Matrices result;
  bool has_bias = false;
};

class Driver {
 public:
  virtual ~Driver() = default;

  virtual const Properties& properties() const = 0;
  /// Lets go of a device that was never used, for another.
  virtual void abandon() {}

  /// Aligned to 256 bytes; null if there is no room.
  virtual std::byte* allocate(std::int64_t bytes) = 0;
  virtual void free(std::byte* address) = 0;
  /// Host memory that transfers need not copy first. It is never freed.
  virtual std::byte* allocate_pinned(std::int64_t bytes) = 0;
  /// A lower number is more urgent.
  virtual std::unique_ptr<Queue> make_queue(int priority) = 0;

  /// The binary of `source`, which is in the dialect of source.h.
  virtual std::string compile(const std::string& source) = 0;
  /// Null if the device refuses the binary.
  virtual std::unique_ptr<Function> load(const std::string& binary) = 0;

  /// As for a Device.
  virtual bool links() { return false; }
  virtual std::unique_ptr<DeviceLink> link(std::int32_t /*rank*/, std::int32_t /*size*/, Sharer /*share*/) {
    return nullptr;
  }

  // Kernels from the vendor's libraries. Null leaves the work to generated ones.

  virtual KernelPtr multiply(const Product& product, const Settings& settings) = 0;
  /// Whether `convolve` is worth asking.
  virtual bool convolves() { return false; }
  /// All operands are channels-last, and the padding is the same on both sides.
  virtual KernelPtr convolve(const Conv& /*conv*/, const Lowering& /*operands*/,
                             const Settings& /*settings*/) {
    return nullptr;
  }
  /// For row-major halves [batch, length, width]: (query, key, value, scale) to (result, each row's
  /// log-sum-exp). The gradient takes those six and a cotangent.
  virtual KernelPtr attend(const Type& /*query*/, const Type& /*value*/, bool /*is_gradient*/,
                           const Settings& /*settings*/) {
    return nullptr;
  }
};

}  // namespace ascus::gpu
