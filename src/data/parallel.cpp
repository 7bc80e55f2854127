#include "data/parallel.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace ascus::data {
namespace {

/// Enough to repay the waking of a thread, and little enough to stay in its cache.
constexpr std::int64_t kChunkBytes = std::int64_t{512} << 10;

struct Chunk {
  std::vector<Row> rows;
  std::int64_t first = 0;  ///< The ordinal of its first row.
  /// Comes after the rows.
  std::exception_ptr error;
  bool done = false;
};

std::int64_t bytes_of(const Row& row) {
  std::int64_t bytes = 0;
  for (const Tensor& column : row) bytes += column.size() * itemsize(column.dtype());
  return bytes;
}

class Workers {
 public:
  Workers(Stream input, Work work, int count, std::int64_t longest_chunk)
      : input_(std::move(input)), work_(std::move(work)), count_(count), longest_chunk_(longest_chunk) {}
  ~Workers() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  std::optional<Row> next() {
    while (taken_ == current_.rows.size()) {
      if (current_.error) std::rethrow_exception(current_.error);
      while (!drained_ && std::ssize(window_) < 2 * count_) submit(read_chunk());
      if (window_.empty()) return std::nullopt;
      take_oldest();
    }
    return std::move(current_.rows[taken_++]);
  }

 private:
  Chunk read_chunk() {
    Chunk chunk{.first = rows_read_};
    chunk.rows.reserve(chunk_length_);
    try {
      for (std::int64_t bytes = 0;
           !drained_ && std::ssize(chunk.rows) < chunk_length_ && bytes < kChunkBytes;) {
        std::optional<Row> row = input_();
        drained_ = !row;
        if (row) bytes += bytes_of(chunk.rows.emplace_back(std::move(*row)));
      }
    } catch (...) {
      chunk.error = std::current_exception();
      drained_ = true;
    }
    rows_read_ += std::ssize(chunk.rows);
    return chunk;
  }

  void submit(Chunk chunk) {
    window_.push_back(std::move(chunk));
    {
      const std::lock_guard lock(mutex_);
      unclaimed_.push_back(&window_.back());
    }
    submitted_.notify_one();
    if (std::ssize(threads_) < count_)
      threads_.emplace_back([this](const std::stop_token& stop) { run(stop); });
  }

  void take_oldest() {
    {
      std::unique_lock lock(mutex_);
      finished_.wait(lock, [this] { return window_.front().done; });
    }
    current_ = std::move(window_.front());
    window_.pop_front();
    taken_ = 0;
    if (current_.rows.empty()) return;
    // Chunks start short and double, so that the first row comes soon.
    const std::int64_t fitting = 1 + kChunkBytes / (1 + bytes_of(current_.rows.back()));
    chunk_length_ = std::min({2 * chunk_length_, fitting, longest_chunk_});
  }

  void run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (submitted_.wait(lock, stop, [this] { return !unclaimed_.empty(); })) {
      Chunk& chunk = *unclaimed_.front();
      unclaimed_.pop_front();
      lock.unlock();
      process(chunk, stop);
      lock.lock();
      chunk.done = true;
      finished_.notify_one();
    }
  }

  void process(Chunk& chunk, const std::stop_token& stop) const {
    std::size_t ready = 0;
    try {
      for (; ready < chunk.rows.size() && !stop.stop_requested(); ++ready) work_(chunk.rows[ready], chunk.first + static_cast<std::int64_t>(ready));
    } catch (...) {
      chunk.error = std::current_exception();
    }
    chunk.rows.resize(ready);
  }

  Stream input_;
  Work work_;
  std::int64_t count_;
  std::int64_t longest_chunk_;

  // The reader's own. A chunk in the window belongs to the workers until it is done.
  std::deque<Chunk> window_;
  Chunk current_;
  std::size_t taken_ = 0;
  std::int64_t rows_read_ = 0;
  std::int64_t chunk_length_ = 1;
  bool drained_ = false;

  std::mutex mutex_;
  std::deque<Chunk*> unclaimed_;
  std::condition_variable_any submitted_;
  std::condition_variable finished_;
  /// Last, so that they are joined before anything that they use is destroyed.
  std::vector<std::jthread> threads_;
};

}  // namespace

Stream in_parallel(Stream input, Work work, int workers, std::int64_t longest_chunk) {
  return [pool = std::make_shared<Workers>(std::move(input), std::move(work), workers, longest_chunk)] {
    return pool->next();
  };
}

}  // namespace ascus::data
