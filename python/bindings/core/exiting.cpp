#include "exiting.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "common/gil.h"

namespace ascus::python {
namespace {

std::atomic<int> computing_threads = 0;

void await_kernels() {
  // A thread that called back into Python is stopped there, and never returns.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (computing_threads > 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

void compute_without_gil(FunctionRef<void()> launch) {
  ++computing_threads;
  const WithoutGil released;
  const std::unique_ptr<std::atomic<int>, void (*)(std::atomic<int>*)> counted(&computing_threads,
                                                                               [](auto* count) { --*count; });
  launch();
}

void await_kernels_at_exit() {
  Py_AtExit(await_kernels);
  pthread_atfork(nullptr, nullptr, [] { computing_threads = 0; });
}

}  // namespace ascus::python
