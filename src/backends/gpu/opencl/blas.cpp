#include "backends/gpu/opencl/blas.h"

#include <algorithm>
#include <optional>

#include "backends/gpu/build_lock.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/opencl/queue.h"

// After api.h, which chooses the version of OpenCL.
#include <clblast_c.h>

namespace ascus::gpu::opencl {
namespace {

/// CLBlast pads each side of a result to its tiles, and takes seconds to compile.
constexpr std::int64_t kShortestSide = 16;
constexpr std::int64_t kFewestMultiplications = 1 << 20;

struct Blas {
  static void check(CLBlastStatusCode status, const char* function) { opencl::check(status, function); }

  SharedLibrary library = load_any({"libclblast.so", "libclblast.so.1"});
  ASCUS_IMPORT(CLBlastSgemmStridedBatched);
  ASCUS_IMPORT(CLBlastDgemmStridedBatched);
};

const Blas* blas() { return if_installed<Blas>(); }

class Multiplier final : public Kernel {
 public:
  explicit Multiplier(const Product& product) : product_(product) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    gpu().submit([&](Queue& any) {
      auto& queue = dynamic_cast<CommandQueue&>(any);
      queue.issue([p = product_, has_run = has_run_, &buffers = queue.buffers(), left = operands[0],
                   right = operands[1], result = operands[2]](cl_command_queue target) {
        const Buffers::Place a = buffers.find(left);
        const Buffers::Place b = buffers.find(right);
        const Buffers::Place c = buffers.find(result);
        const auto way = [](const Matrices& m) {
          return m.is_transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
        };
        const std::size_t item = itemsize(p.dtype);
        const auto call = [&](const auto& gemm) {
          gemm(CLBlastLayoutRowMajor, way(p.left), way(p.right), p.rows, p.columns, p.depth, 1,  //
               a.buffer, a.offset / item, p.left.pitch, p.left.batch_stride,                     //
               b.buffer, b.offset / item, p.right.pitch, p.right.batch_stride, 0,                //
               c.buffer, c.offset / item, p.result.pitch, p.result.batch_stride, p.batch, &target, nullptr);
        };
        // Its kernels' arguments are shared by all its callers.
        static std::mutex mutex;
        const std::lock_guard lock(mutex);
        std::optional<BuildLock> building;
        if (!std::exchange(*has_run, true)) building.emplace("CLBlast");
        p.dtype == DType::Float32 ? call(blas()->CLBlastSgemmStridedBatched)
                                  : call(blas()->CLBlastDgemmStridedBatched);
      });
    });
  }
  bool only_queues() const override { return true; }

 private:
  Product product_;
  /// The first call may compile.
  std::shared_ptr<bool> has_run_ = std::make_shared<bool>(false);
};

}  // namespace

KernelPtr multiply_by_clblast(const Product& p) {
  const bool has_dtype =
      p.dtype == DType::Float32 || (p.dtype == DType::Float64 && gpu().properties().has_doubles);
  // Its offsets have 32 bits, and count from the start of a buffer that may hold other tensors too.
  const std::int64_t largest =
      p.batch * std::max({p.rows * p.depth, p.depth * p.columns, p.rows * p.columns});
  if (!has_dtype || p.has_bias || std::min(p.rows, p.columns) < kShortestSide || largest >= 1 << 30 ||
      p.batch * p.rows * p.columns * p.depth < kFewestMultiplications || blas() == nullptr) {
    return nullptr;
  }
  return std::make_shared<Multiplier>(p);
}

}  // namespace ascus::gpu::opencl
