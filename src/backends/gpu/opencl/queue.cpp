#include "backends/gpu/opencl/queue.h"

#include <unistd.h>

namespace ascus::gpu::opencl {
namespace {

class Marker final : public Event {
 public:
  explicit Marker(cl_command_queue queue) {
    api().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event_);
    // Until it is flushed, neither the host nor another queue may ever see it done.
    api().clFlush(queue);
  }
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker() override {
    if (process_ == getpid()) api().clReleaseEvent.unchecked(event_);
  }

  bool is_done() const override {
    cl_int status = CL_QUEUED;
    api().clGetEventInfo(event_, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, nullptr);
    if (status < 0) check(status, "a queued command");
    return status == CL_COMPLETE;
  }
  void wait() const override { api().clWaitForEvents(1, &event_); }
  double milliseconds_since(const Event& start) const override {
    return static_cast<double>(nanoseconds() - dynamic_cast<const Marker&>(start).nanoseconds()) / 1e6;
  }
  const cl_event& handle() const { return event_; }

 private:
  std::int64_t nanoseconds() const {
    cl_ulong time = 0;
    api().clGetEventProfilingInfo(event_, CL_PROFILING_COMMAND_END, sizeof(time), &time, nullptr);
    return static_cast<std::int64_t>(time);
  }

  cl_event event_ = nullptr;
  pid_t process_ = getpid();
};

}  // namespace

std::byte* Buffers::add(cl_mem buffer) {
  const std::lock_guard lock(mutex_);
  if (unused_.empty()) {
    unused_.push_back(buffers_.size());
    buffers_.push_back(nullptr);
  }
  const std::size_t number = unused_.back();
  unused_.pop_back();
  buffers_[number] = buffer;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never read through.
  return reinterpret_cast<std::byte*>(number << kOffsetBits);
}

cl_mem Buffers::remove(std::byte* address) {
  const std::lock_guard lock(mutex_);
  unused_.push_back(reinterpret_cast<std::uintptr_t>(address) >> kOffsetBits);
  return std::exchange(buffers_[unused_.back()], nullptr);
}

Buffers::Place Buffers::find(const std::byte* address) const {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  const std::size_t number = bits >> kOffsetBits;
  const std::lock_guard lock(mutex_);
  return number < buffers_.size() ? Place{buffers_[number], bits - (number << kOffsetBits)} : Place();
}

void CommandQueue::issue(Command command) {
  if (recorded_ != nullptr) {
    recorded_->push_back(std::move(command));
  } else {
    command(queue_);
  }
}

void CommandQueue::launch(const Function& function, std::int64_t groups,
                          std::span<std::byte* const> addresses, std::span<const std::byte> numbers) {
  issue([&compiled = dynamic_cast<const KernelFunction&>(function), &buffers = buffers_,
         operands = std::vector(addresses.begin(), addresses.end()),
         bytes = std::vector(numbers.begin(), numbers.end()), group = group_size_,
         threads = groups * group_size_](cl_command_queue queue) {
    const std::lock_guard lock(compiled.mutex);
    cl_uint argument = 0;
    for (const std::byte* const address : operands) {
      const Buffers::Place place = buffers.find(address);
      const cl_ulong wide_offset = place.offset;
      api().clSetKernelArg(compiled.kernel, argument++, sizeof(cl_mem), &place.buffer);
      api().clSetKernelArg(compiled.kernel, argument++, sizeof(wide_offset), &wide_offset);
    }
    api().clSetKernelArg(compiled.kernel, argument, bytes.size(), bytes.data());
    api().clEnqueueNDRangeKernel(queue, compiled.kernel, 1, nullptr, &threads, &group, 0, nullptr, nullptr);
  });
}

void CommandQueue::upload(std::byte* to, const std::byte* from, std::int64_t bytes) {
  const Buffers::Place place = buffers_.find(to);
  api().clEnqueueWriteBuffer(queue_, place.buffer, CL_FALSE, place.offset, bytes, from, 0, nullptr, nullptr);
}

void CommandQueue::download(std::byte* to, const std::byte* from, std::int64_t bytes) {
  const Buffers::Place place = buffers_.find(from);
  api().clEnqueueReadBuffer(queue_, place.buffer, CL_TRUE, place.offset, bytes, to, 0, nullptr, nullptr);
}

void CommandQueue::copy(std::byte* to, const std::byte* from, std::int64_t bytes) {
  issue([&buffers = buffers_, from, to, bytes](cl_command_queue queue) {
    const Buffers::Place source = buffers.find(from);
    const Buffers::Place target = buffers.find(to);
    api().clEnqueueCopyBuffer(queue, source.buffer, target.buffer, source.offset, target.offset, bytes, 0,
                              nullptr, nullptr);
  });
}

EventPtr CommandQueue::mark(bool /*is_timed*/) { return std::make_shared<Marker>(queue_); }

void CommandQueue::wait_for(const Event& event) {
  api().clEnqueueBarrierWithWaitList(queue_, 1, &dynamic_cast<const Marker&>(event).handle(), nullptr);
}

void CommandQueue::finish() { api().clFinish(queue_); }

Queue::Recording CommandQueue::record(FunctionRef<void()> launches) {
  std::vector<Command> commands;
  recorded_ = &commands;
  try {
    launches();
  } catch (...) {
    recorded_ = nullptr;
    throw;
  }
  recorded_ = nullptr;
  return [commands = std::move(commands)](Queue& queue) {
    cl_command_queue target = dynamic_cast<CommandQueue&>(queue).queue_;
    for (const Command& command : commands) command(target);
    api().clFlush(target);
  };
}

}  // namespace ascus::gpu::opencl
