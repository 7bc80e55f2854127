#include "backends/gpu/gpu_backend.h"

#include <mutex>
#include <set>

#include "backends/cpu/cpu_backend.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "backends/gpu/source.h"
#include "ops/check.h"
#include "ops/widened.h"

namespace ascus::gpu {
namespace {

/// A kernel of the CPU, on copies of its operands.
class HostKernel final : public Kernel {
 public:
  HostKernel(KernelPtr kernel, Lowering operands)
      : kernel_(std::move(kernel)), operands_(std::move(operands)) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    std::vector<Block> copies;
    SmallVector<std::byte*, 8> addresses;
    const auto add_copy = [&](const Reach& reach) {
      addresses.push_back(copies.emplace_back(reach.bytes).data() + reach.before);
    };
    for (const Operand& input : operands_.inputs) {
      const auto [before, bytes] = input.reach();
      add_copy(input.reach());
      if (bytes > 0) gpu().download(copies.back().data(), operands[copies.size() - 1] - before, bytes);
    }
    for (const Operand& output : operands_.outputs) add_copy(output.reach());
    kernel_->run(addresses.data(), Block(kernel_->scratch_bytes()).data());
    for (std::size_t i = operands_.inputs.size(); i < copies.size(); ++i) {
      const auto [before, bytes] = operands_.outputs[i - operands_.inputs.size()].reach();
      gpu().upload(operands[i] - before, copies[i].data(), bytes);
    }
  }

 private:
  KernelPtr kernel_;
  Lowering operands_;
};

struct Fallbacks {
  std::mutex mutex;
  std::set<std::string> reported;
  std::function<void(const std::string&)> listener;
};

Fallbacks& fallbacks() {
  static Fallbacks all;
  return all;
}

void report_fallback(const std::string& op) {
  ++gpu().host_kernel_count;
  Fallbacks& all = fallbacks();
  std::unique_lock lock(all.mutex);
  if (!all.reported.insert(op).second || !all.listener) return;
  const auto listener = all.listener;
  lock.unlock();
  listener(op);
}

KernelPtr lower_on_device(const Primitive& primitive, Lowering& lowering) {
  if (const auto fused = Fused::of(primitive, lowering.inputs, lowering.outputs[0].type))
    return gpu::lower(*fused, lowering);
  const auto* const widened = dynamic_cast<const Widened*>(&primitive);
  const auto lower_known = [&](const auto& known) { return gpu::lower(known, lowering); };
  // clang-format off: a line for each family.
  KernelPtr kernel = lower_one_of<
      Fused, RoutineCall,
      Dot, Dense, Attention, AttentionGradient,
      Conv, MaxPool, Unpool,
      Gather, Scatter, FlatPositions, UpdateSlice, Concatenate,
      Recurrence, ArgSort, FirstExtreme, RunningExtreme, SearchSorted,
      Random, Iota>(widened != nullptr ? *widened->product : primitive, lower_known);
  // clang-format on
  if (!kernel) throw Unsupported();
  return kernel;
}

class GpuBackend final : public Backend {
 public:
  Device* device() const override { return &gpu(); }

  bool accepts(const Composite& composite, Inputs inputs) const override {
    const bool is_gradient = dynamic_cast<const AttentionGradient*>(&composite) != nullptr;
    if (is_gradient || dynamic_cast<const Attention*>(&composite) != nullptr)
      return has_attention_kernel(inputs, is_gradient);
    return dynamic_cast<const Widened*>(&composite) != nullptr ||
           dynamic_cast<const Dense*>(&composite) != nullptr;
  }

  KernelPtr lower(const Primitive& primitive, Lowering& lowering) const override {
    const Lowering request = lowering;
    try {
      return lower_on_device(primitive, lowering);
    } catch (const Unsupported&) {
      lowering = request;
    }
    // What the CPU cannot do either is the user's error, and raised here.
    KernelPtr kernel = cpu::cpu_backend().lower(primitive, lowering);
    // A check has nothing to compute: the host must hear of its outcome anyway.
    if (dynamic_cast<const Check*>(&primitive) == nullptr)
      report_fallback(text("{} of {}", primitive.name(), lowering.outputs[0].type.dtype));
    return std::make_shared<HostKernel>(std::move(kernel), lowering);
  }

  KernelPtr copier(const Operand& from, const Operand& to) const override {
    if (to.type.dtype != DType::Complex128) return gpu::copier(from, to);
    // As pairs of words, which a device without doubles can move too.
    const auto as_pairs = [](Operand operand) {
      operand.type.dtype = DType::UInt64;
      for (std::int64_t& stride : operand.strides) stride *= 2;
      operand.type.shape.push_back(2);
      operand.strides.push_back(1);
      return operand;
    };
    return gpu::copier(as_pairs(from), as_pairs(to));
  }
};

}  // namespace

const Backend& gpu_backend() {
  static const GpuBackend backend;
  return backend;
}

void on_host_fallback(std::function<void(const std::string&)> listener) {
  const std::lock_guard lock(fallbacks().mutex);
  fallbacks().listener = std::move(listener);
}

}  // namespace ascus::gpu
