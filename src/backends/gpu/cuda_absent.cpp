// Stands in for the folder cuda/ in a build that could not get NVIDIA's headers.

#include "backends/gpu/cuda/cuda_driver.h"
#include "core/error.h"

#ifndef ASCUS_HAS_CUDA_HEADERS
namespace ascus::gpu::cuda {
namespace {

[[noreturn]] void refuse() {
  throw RuntimeError("this build of Ascus has no CUDA driver, since NVIDIA's headers could not be fetched.");
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps them.
void set_library_folders(std::vector<std::string> /*folders*/) {}
std::vector<Properties> devices() { refuse(); }
std::unique_ptr<Driver> open(std::size_t /*index*/) { refuse(); }
std::string compile(const std::string& /*source*/, int /*capability*/) { refuse(); }

}  // namespace ascus::gpu::cuda
#endif
