#include "data/prefetcher.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/error.h"

namespace ascus::data {

struct Prefetcher::Channel {
  explicit Channel(std::int64_t capacity) : capacity(capacity) {}

  void produce(const Dataset& dataset, std::int64_t epoch, bool is_serial) {
    Stream stream;
    try {
      stream = dataset.open({epoch, static_cast<std::uint64_t>(epoch), stop.get_token(), is_serial});
      while (std::optional<Row> row = stream()) push(std::move(*row));
    } catch (...) {
      // Told before the stream is destroyed, which waits for any worker that is still busy.
      announce([&] { error = std::current_exception(); });
    }
    stream = nullptr;
    announce([&] { finished = true; });
  }

  void push(Row row) {
    std::unique_lock lock(mutex);
    rows.push_back(std::move(row));
    changed.notify_all();
    if (std::ssize(rows) >= capacity)
      room.wait(lock, [&] { return is_half_empty() || stop.stop_requested(); });
    if (stop.stop_requested()) throw Stopped();
  }

  /// The producer sleeps until then, so that it wakes once for many rows.
  bool is_half_empty() const { return std::ssize(rows) <= capacity / 2; }

  template <class Change>
  void announce(const Change& change) {
    const std::lock_guard lock(mutex);
    change();
    changed.notify_all();
  }

  void request_stop() {
    announce([&] { stop.request_stop(); });
    room.notify_one();
  }

  const std::int64_t capacity;
  std::stop_source stop;
  std::mutex mutex;
  std::condition_variable changed;
  std::condition_variable room;
  std::deque<Row> rows;
  std::exception_ptr error;
  bool finished = false;
};

Prefetcher::Prefetcher(DatasetPtr dataset, std::int64_t epoch, std::int64_t capacity, bool is_serial)
    : channel_(std::make_shared<Channel>(capacity)), process_(getpid()) {
  std::thread([channel = channel_, dataset = std::move(dataset), epoch, is_serial] {
    channel->produce(*dataset, epoch, is_serial);
  }).detach();
}

Prefetcher::~Prefetcher() {
  if (!is_inherited()) channel_->request_stop();
}

/// In a forked child the channel's lock may be held for good, by a thread that is not there. That thread's
/// reference also keeps the channel from being destroyed.
bool Prefetcher::is_inherited() const { return getpid() != process_; }

bool Prefetcher::wait(std::chrono::milliseconds patience) {
  if (is_inherited()) {
    throw RuntimeError(
        "a dataset iterator cannot finish an epoch that began before a fork. Create a new "
        "iterator in the child process");
  }
  Channel& channel = *channel_;
  const auto has_answer = [&] {
    return !channel.rows.empty() || channel.error || channel.finished || channel.stop.stop_requested();
  };
  std::unique_lock lock(channel.mutex);
  return patience.count() == 0 ? has_answer() : channel.changed.wait_for(lock, patience, has_answer);
}

std::optional<Row> Prefetcher::next() {
  Channel& channel = *channel_;
  std::unique_lock lock(channel.mutex);
  if (channel.stop.stop_requested()) throw Stopped();
  if (channel.rows.empty()) {
    if (channel.error) std::rethrow_exception(channel.error);
    return std::nullopt;
  }
  Row row = std::move(channel.rows.front());
  channel.rows.pop_front();
  const bool wake = channel.is_half_empty();
  lock.unlock();
  if (wake) channel.room.notify_one();
  return row;
}

void Prefetcher::stop(std::chrono::milliseconds patience) {
  if (is_inherited()) return;
  channel_->request_stop();
  std::unique_lock lock(channel_->mutex);
  channel_->changed.wait_for(lock, patience, [&] { return channel_->finished; });
}

}  // namespace ascus::data
