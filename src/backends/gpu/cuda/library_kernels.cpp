#include "backends/gpu/cuda/library_kernels.h"

#include "backends/gpu/cuda/api.h"
#include "backends/gpu/gpu.h"

namespace ascus::gpu::cuda {
namespace {

constexpr std::int64_t kWorkspaceAlignment = 256;

std::int64_t misalignment(const std::byte* address, std::int64_t alignment) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % alignment);
}

class LibraryKernel final : public Kernel {
 public:
  LibraryKernel(LibraryCall call, std::vector<std::int64_t> bytes, std::size_t inputs, std::int64_t workspace)
      : call_(std::move(call)), bytes_(std::move(bytes)), inputs_(inputs), workspace_(workspace) {}

  void run(std::byte* const* operands, std::byte* scratch) const override {
    SmallVector<std::byte*, 12> aligned(operands, operands + bytes_.size());
    std::vector<std::shared_ptr<const Block>> copies;
    for (std::size_t i = 0; i < bytes_.size(); ++i) {
      if (misalignment(operands[i], kOperandAlignment) == 0) continue;
      aligned[i] = copies.emplace_back(gpu().temporary(bytes_[i]))->data();
      if (i < inputs_) gpu().copy(aligned[i], operands[i], bytes_[i]);
    }
    std::byte* const workspace =
        workspace_ == 0 ? nullptr
                        : scratch + kWorkspaceAlignment - misalignment(scratch, kWorkspaceAlignment);
    gpu().submit([&](Queue& queue) {
      const std::lock_guard lock(library_mutex());
      api();
      call_(stream_of(queue), aligned.data(), workspace);
    });
    for (std::size_t i = inputs_; i < bytes_.size(); ++i) {
      if (aligned[i] != operands[i]) gpu().copy(operands[i], aligned[i], bytes_[i]);
    }
  }
  std::int64_t scratch_bytes() const override {
    return workspace_ == 0 ? 0 : workspace_ + kWorkspaceAlignment;
  }
  bool only_queues() const override { return true; }

 private:
  LibraryCall call_;
  std::vector<std::int64_t> bytes_;
  std::size_t inputs_;
  std::int64_t workspace_;
};

}  // namespace

KernelPtr library_kernel(LibraryCall call, std::vector<std::int64_t> inputs,
                         const std::vector<std::int64_t>& outputs, std::int64_t workspace_bytes) {
  const std::size_t input_count = inputs.size();
  inputs.insert(inputs.end(), outputs.begin(), outputs.end());
  return std::make_shared<LibraryKernel>(std::move(call), std::move(inputs), input_count, workspace_bytes);
}

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace ascus::gpu::cuda
