#pragma once

#include <mutex>
#include <vector>

#include "backends/gpu/driver.h"
#include "backends/gpu/opencl/api.h"

namespace ascus::gpu::opencl {

/// OpenCL 1.2 has buffers and no addresses. Ours are made up: a buffer's number, then an offset.
class Buffers {
 public:
  struct Place {
    cl_mem buffer = nullptr;
    std::size_t offset = 0;
  };

  std::byte* add(cl_mem buffer);
  cl_mem remove(std::byte* address);
  /// The address of an empty tensor may be anything, and gives no buffer.
  Place find(const std::byte* address) const;

 private:
  static constexpr int kOffsetBits = 40;

  mutable std::mutex mutex_;
  std::vector<cl_mem> buffers_{nullptr};
  std::vector<std::size_t> unused_;
};

struct KernelFunction final : Function {
  explicit KernelFunction(cl_kernel made) : kernel(made) {}

  cl_kernel kernel;
  mutable std::mutex mutex;  ///< Arguments are set on the kernel itself.
};

class CommandQueue final : public Queue {
 public:
  using Command = std::function<void(cl_command_queue)>;

  CommandQueue(cl_command_queue queue, const Buffers& buffers, std::size_t group_size)
      : queue_(queue), buffers_(buffers), group_size_(group_size) {}

  void launch(const Function& function, std::int64_t groups, std::span<std::byte* const> addresses,
              std::span<const std::byte> numbers) override;
  void upload(std::byte* to, const std::byte* from, std::int64_t bytes) override;
  void download(std::byte* to, const std::byte* from, std::int64_t bytes) override;
  void copy(std::byte* to, const std::byte* from, std::int64_t bytes) override;
  EventPtr mark(bool is_timed) override;
  void wait_for(const Event& event) override;
  void finish() override;
  /// OpenCL 1.2 cannot record, so this keeps a list of commands.
  Recording record(FunctionRef<void()> launches) override;

  /// Gives `command` the queue now or, during `record`, each time that the recording runs. It must find
  /// its buffers only then: by that time an address may belong to another.
  void issue(Command command);
  const Buffers& buffers() const { return buffers_; }

 private:
  cl_command_queue queue_;
  const Buffers& buffers_;
  std::size_t group_size_;
  std::vector<Command>* recorded_ = nullptr;
};

}  // namespace ascus::gpu::opencl
