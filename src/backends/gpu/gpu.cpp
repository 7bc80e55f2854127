#include "backends/gpu/gpu.h"

#include <pthread.h>

#include "core/error.h"

namespace ascus::gpu {
namespace {

/// A smaller transfer takes less time than the events that a second stream needs.
constexpr std::int64_t kWorthOverlapping = 64 << 10;

Gpu* the_gpu = nullptr;
/// A driver's threads and mappings do not survive a fork.
bool is_forked = false;

thread_local Stream* chosen_stream = nullptr;

struct Recorder {
  Queue& queue;
  std::vector<std::shared_ptr<const Block>> kept;
};
thread_local Recorder* recorder = nullptr;

void require_own_process() {
  if (!is_forked) return;
  throw RuntimeError(
      "a forked process, such as a dataset's worker, cannot use its parent's GPU or read a tensor that lies "
      "there. Call asnumpy() on it before the fork.");
}

}  // namespace

Gpu::Gpu(std::unique_ptr<Driver> driver, const std::filesystem::path& kernel_folder)
    : driver_(std::move(driver)),
      memory_(*driver_, [this] { synchronize(); }),
      uploader_(*driver_),
      kernels_(*driver_, kernel_folder),
      transfers_(driver_->make_queue(0), 0),
      recorder_(driver_->make_queue(0)) {
  make_stream(0);
}

Gpu& Gpu::open(std::unique_ptr<Driver> driver, const std::filesystem::path& kernel_folder) {
  require_own_process();
  ensure(the_gpu == nullptr || the_gpu->memory_.stats().system_allocations == 0, "a second GPU was opened");
  if (Gpu* const unused = std::exchange(the_gpu, new Gpu(std::move(driver), kernel_folder)))
    unused->driver_->abandon();
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  return *the_gpu;
}

Gpu* Gpu::opened() { return the_gpu; }

std::byte* Gpu::take(std::int64_t bytes) {
  return memory_.take(bytes, current_stream(), MemoryPool::IfBusy::WaitOnDevice);
}

void Gpu::give(std::byte* address, std::int64_t /*bytes*/) noexcept {
  if (is_forked) return;
  try {
    memory_.give(address, streams());
  } catch (const Error&) {
    // The device has failed, and the next call that can throw will say so. The block is never used again.
    return;
  }
}

Block Gpu::receive(const std::byte* from, std::int64_t bytes) {
  Stream& current = current_stream();
  const bool overlaps = bytes >= kWorthOverlapping;
  Block block = overlaps
                    ? Block(memory_.take(bytes, transfers_, MemoryPool::IfBusy::TakeAnother), bytes, *this)
                    : Block(bytes, this);
  Stream& sender = overlaps ? transfers_ : current;
  uploader_.upload(sender, block.data(), from, bytes);
  // The user takes a tensor from the host to be ready on every stream.
  for (Stream* const stream : streams()) {
    if (stream != &sender) stream->wait_for(*sender.fence());
  }
  return block;
}

void Gpu::upload(std::byte* to, const std::byte* from, std::int64_t bytes) {
  uploader_.upload(current_stream(), to, from, bytes);
}

void Gpu::download(std::byte* to, const std::byte* from, std::int64_t bytes) {
  Stream& current = current_stream();
  for (Stream* const stream : streams()) {
    if (stream != &current) stream->finish();
  }
  current.submit([&](Queue& queue) { queue.download(to, from, bytes); });
}

void Gpu::copy(std::byte* to, const std::byte* from, std::int64_t bytes) {
  submit([&](Queue& queue) { queue.copy(to, from, bytes); });
}

void Gpu::synchronize() {
  if (is_forked) return;
  transfers_.finish();
  for (Stream* const stream : streams()) stream->finish();
}

void Gpu::submit(FunctionRef<void(Queue&)> work) {
  if (recorder != nullptr) {
    work(recorder->queue);
    return;
  }
  Stream& stream = current_stream();
  stream.submit(work);
  if (is_blocking) stream.finish();
}

std::function<void()> Gpu::record(FunctionRef<void()> launches) {
  const std::lock_guard lock(recorder_mutex_);
  Recorder active{*recorder_};
  const std::unique_ptr<Recorder*, void (*)(Recorder**)> ending(&recorder,
                                                                [](Recorder** slot) { *slot = nullptr; });
  recorder = &active;
  Queue::Recording recording = recorder_->record(launches);
  ++recording_count;
  return [this, recording = std::move(recording), kept = std::move(active.kept)] { submit(recording); };
}

std::shared_ptr<const Block> Gpu::temporary(std::int64_t bytes) {
  auto block = std::make_shared<const Block>(bytes, this);
  if (recorder != nullptr) recorder->kept.push_back(block);
  return block;
}

Stream& Gpu::current_stream() {
  require_own_process();
  return chosen_stream != nullptr ? *chosen_stream : default_stream();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): there must be a GPU to have streams.
void Gpu::set_current_stream(Stream& stream) { chosen_stream = &stream; }

Stream& Gpu::make_stream(int priority) {
  require_own_process();
  const std::lock_guard lock(streams_mutex_);
  if (stream_count_ == kMostStreams) {
    Stream* shared = nullptr;
    for (std::size_t tries = 1; tries < kMostStreams; ++tries) {
      shared = streams_[1 + next_to_share_++ % (kMostStreams - 1)];
      if (shared->priority() == priority) break;
    }
    return *shared;
  }
  auto* const stream = new Stream(driver_->make_queue(priority), priority);
  for (Stream* const earlier : streams()) stream->wait_for(*earlier->fence());
  streams_[stream_count_] = stream;
  ++stream_count_;
  return *stream;
}

}  // namespace ascus::gpu
