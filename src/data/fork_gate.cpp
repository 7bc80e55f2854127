#include "data/fork_gate.h"

#include <pthread.h>

#include <atomic>
#include <thread>

namespace ascus::data {
namespace {

using namespace std::chrono_literals;

// No mutex: a child could inherit that locked too.
std::atomic<int> holds = 0;
std::atomic<int> running = 0;
thread_local int running_here = 0;

[[maybe_unused]] const int kRegistered = pthread_atfork(nullptr, nullptr, [] {
  holds = 0;
  running = running_here;
});

}  // namespace

InCallback::InCallback(bool may_wait) {
  for (++running; may_wait && running_here == 0 && holds > 0; ++running) {
    --running;
    std::this_thread::sleep_for(1ms);
  }
  ++running_here;
}

InCallback::~InCallback() {
  --running_here;
  --running;
}

void hold_callbacks(std::chrono::milliseconds patience) {
  ++holds;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (running > running_here && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(200us);
}

void release_callbacks() { --holds; }

}  // namespace ascus::data
