#include "data/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "data/random.h"
#include "data/stack.h"

namespace ascus::data {
namespace {

/// Enough to repay the waking of a thread, and little enough to stay in its cache.
constexpr std::int64_t kChunkBytes = std::int64_t{512} << 10;
constexpr std::int64_t kLongestChunk = 128;
/// The most rows that a worker claims at once.
constexpr std::int64_t kLongestSlice = 8;
/// Our own work waits only for files, which a few threads a core hide. A callback may wait for anything.
constexpr int kThreadsPerCore = 4;
constexpr int kMostCallbackThreads = 256;

std::int64_t bytes_of(const Row& row) {
  std::int64_t bytes = 0;
  for (const Tensor& column : row) bytes += column.size() * itemsize(column.dtype());
  return bytes;
}

/// Rows whose results are taken together.
struct Job : Group {
  explicit Job(Group group) : Group(std::move(group)), good(std::ssize(rows)), unfinished(good) {}

  std::int64_t first = 0;  ///< The ordinal of its first row.
  std::optional<Stacker> batch;

  // Guarded by the pool's lock, as is `error`.
  std::int64_t good;  ///< The rows before the error.
  std::int64_t unfinished;
  std::int64_t claimed = 0;
};

/// Threads that share the rows of a queue of jobs.
class Pool {
 public:
  Pool(Work work, Parallelism parallelism)
      : work_(std::move(work)), workers_(parallelism.workers), calls_back_(parallelism.calls_back) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    submitted_.notify_all();
  }

  std::int64_t jobs() const { return std::ssize(window_); }
  std::int64_t rows() const { return rows_submitted_ - rows_taken_; }
  std::int64_t workers() const { return workers_; }
  /// How many rows make a good share for one worker.
  std::int64_t chunk_length() const { return chunk_length_; }

  /// Chunks start short and double, so that the first row comes soon. A callback is too slow to gain from
  /// them, and they would leave workers idle on a small dataset.
  void fit_chunks_to(std::int64_t row_bytes) {
    if (calls_back_) return;
    chunk_length_ = std::min({2 * chunk_length_, 1 + kChunkBytes / (1 + row_bytes), kLongestChunk});
  }

  void submit(std::unique_ptr<Job> job) {
    Job& added = *window_.emplace_back(std::move(job));
    added.first = rows_submitted_;
    rows_submitted_ += std::ssize(added.rows);
    if (added.rows.empty()) return;
    {
      const std::lock_guard lock(mutex_);
      unclaimed_.push_back(&added);
    }
    submitted_.notify_all();
    const std::int64_t wanted = std::min(reader_works() ? workers_ - 1 : workers_, rows());
    while (std::ssize(threads_) < wanted) threads_.emplace_back([this] { run(); });
  }

  /// Waits until it is finished.
  std::unique_ptr<Job> take_oldest() {
    const Job& oldest = *window_.front();
    // The reader's other stages must draw the same numbers whichever rows it happens to take here.
    const Random own_random = row_random();
    {
      std::unique_lock lock(mutex_);
      while (oldest.unfinished > 0) {
        if (reader_works() && !unclaimed_.empty()) {
          work_on_slice(lock);
        } else {
          finished_.wait(lock);
        }
      }
    }
    row_random() = own_random;
    std::unique_ptr<Job> job = std::move(window_.front());
    window_.pop_front();
    rows_taken_ += std::ssize(job->rows);
    return job;
  }

 private:
  /// Being one of the workers saves the reader a sleep for each job. A callback could hold it up for good.
  bool reader_works() const { return !calls_back_; }

  void run() {
    std::unique_lock lock(mutex_);
    while (true) {
      submitted_.wait(lock, [this] { return closing_ || !unclaimed_.empty(); });
      if (closing_) return;
      work_on_slice(lock);
    }
  }

  void work_on_slice(std::unique_lock<std::mutex>& lock) {
    Job& job = *unclaimed_.front();
    const std::int64_t count = std::ssize(job.rows);
    const std::int64_t length =
        calls_back_ ? 1 : std::clamp<std::int64_t>(count / (2 * workers_), 1, kLongestSlice);
    const std::int64_t begin = job.claimed;
    const std::int64_t end = job.claimed = std::min(begin + length, count);
    if (end == count) unclaimed_.pop_front();
    const std::int64_t last_wanted = std::min(end, job.good);

    lock.unlock();
    std::exception_ptr error;
    std::int64_t index = begin;
    try {
      for (; index < last_wanted && !closing_; ++index) {
        work_(job.rows[index], job.first + index);
        if (job.batch) job.batch->put(index, job.rows[index]);
      }
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();

    if (error && index < job.good) {
      job.good = index;
      std::swap(job.error, error);
    }
    job.unfinished -= end - begin;
    if (job.unfinished == 0) finished_.notify_one();
    if (!error) return;
    // Dropping a callback's exception takes the GIL.
    lock.unlock();
    error = nullptr;
    lock.lock();
  }

  Work work_;
  std::int64_t workers_;
  bool calls_back_;

  // The reader's own. A job in the window belongs to the workers until it is finished.
  std::deque<std::unique_ptr<Job>> window_;
  std::int64_t rows_submitted_ = 0;
  std::int64_t rows_taken_ = 0;
  std::int64_t chunk_length_ = 1;

  std::mutex mutex_;
  std::deque<Job*> unclaimed_;
  std::atomic<bool> closing_ = false;
  std::condition_variable submitted_;
  std::condition_variable finished_;
  /// Last, so that they are joined before anything that they use is destroyed.
  std::vector<std::jthread> threads_;
};

class ParallelRows {
 public:
  ParallelRows(Stream input, Work work, Parallelism parallelism)
      : input_(std::move(input)), pool_(std::move(work), parallelism) {}

  std::optional<Row> next() {
    while (taken_ == current_->good) {
      if (current_->error) std::rethrow_exception(current_->error);
      while (!drained_ && pool_.jobs() < 2 * pool_.workers())
        pool_.submit(std::make_unique<Job>(read_chunk()));
      if (pool_.jobs() == 0) return std::nullopt;
      current_ = pool_.take_oldest();
      taken_ = 0;
      if (current_->good > 0) pool_.fit_chunks_to(bytes_of(current_->rows.front()));
    }
    return std::move(current_->rows[taken_++]);
  }

 private:
  Group read_chunk() {
    Group chunk;
    chunk.rows.reserve(pool_.chunk_length());
    try {
      std::int64_t bytes = 0;
      while (!drained_ && std::ssize(chunk.rows) < pool_.chunk_length() && bytes < kChunkBytes) {
        std::optional<Row> row = input_();
        drained_ = !row;
        if (row) bytes += bytes_of(chunk.rows.emplace_back(std::move(*row)));
      }
    } catch (...) {
      chunk.error = std::current_exception();
      drained_ = true;
    }
    return chunk;
  }

  Stream input_;
  Pool pool_;
  std::unique_ptr<Job> current_ = std::make_unique<Job>(Group{});
  std::int64_t taken_ = 0;
  bool drained_ = false;
};

class ParallelBatches {
 public:
  ParallelBatches(Groups groups, Work work, Parallelism parallelism, const Names& columns)
      : groups_(std::move(groups)),
        pool_(std::move(work), parallelism),
        columns_(columns),
        reads_ahead_(parallelism.reads_ahead && parallelism.workers > 1) {}

  std::optional<Row> next() {
    while (!drained_ && has_room()) submit_next();
    if (pool_.jobs() == 0) return std::nullopt;
    const std::unique_ptr<Job> job = pool_.take_oldest();
    if (job->error) std::rethrow_exception(job->error);
    if (!job->batch) return std::nullopt;
    Row batch = job->batch->finish(job->rows, columns_);
    pool_.fit_chunks_to(bytes_of(batch) / job->good);
    return batch;
  }

 private:
  /// A second batch keeps the workers busy while the first is passed on.
  bool has_room() const {
    if (!reads_ahead_) return pool_.jobs() == 0;
    return pool_.jobs() < 2 || pool_.rows() < 2 * pool_.workers() * pool_.chunk_length();
  }

  void submit_next() {
    std::optional<Group> group = groups_();
    drained_ = !group;
    if (drained_) return;
    // Rows that are dropped are still worked on, so that their errors come with any number of workers.
    auto job = std::make_unique<Job>(std::move(*group));
    if (!job->is_dropped && !job->error) job->batch.emplace(job->good);
    pool_.submit(std::move(job));
  }

  Groups groups_;
  Pool pool_;
  const Names& columns_;
  bool reads_ahead_;
  bool drained_ = false;
};

}  // namespace

Parallelism Parallelism::over(const Dataset& input, const Pass& pass) const {
  static const int cores = std::max<int>(std::thread::hardware_concurrency(), 1);
  const int most = calls_back ? kMostCallbackThreads : kThreadsPerCore * cores;
  return {pass.is_serial ? 1 : std::min(workers, most), calls_back, reads_ahead && input.can_be_read_ahead()};
}

Stream in_parallel(Stream input, Work work, Parallelism parallelism) {
  if (parallelism.workers > 1 && parallelism.reads_ahead) {
    return [rows = std::make_shared<ParallelRows>(std::move(input), std::move(work), parallelism)] {
      return rows->next();
    };
  }
  return [input = std::move(input), work = std::move(work), ordinal = std::int64_t{0}]() mutable {
    std::optional<Row> row = input();
    if (row) work(*row, ordinal++);
    return row;
  };
}

Stream without_empty_rows(Stream rows) {
  return [rows = std::move(rows)] {
    std::optional<Row> row = rows();
    while (row && row->empty()) row = rows();
    return row;
  };
}

Stream batches_in_parallel(Groups groups, Work work, Parallelism parallelism, const Names& columns) {
  return [batches = std::make_shared<ParallelBatches>(std::move(groups), std::move(work), parallelism,
                                                      columns)] { return batches->next(); };
}

}  // namespace ascus::data
