#include "data/sharing/workers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "core/error.h"
#include "data/dataset.h"
#include "data/random.h"
#include "data/sharing/wire.h"

namespace ascus::data {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A row's message has the state of `row_random` as its value. A shared row's body is its size.
enum Kind : std::uint8_t { kRow, kSharedRow, kFailure };

/// Memory that two processes use in turn. Having no name, it cannot outlive them.
class SharedMemory {
 public:
  explicit SharedMemory(int file) : file_(file) {}
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { unmap(); }

  /// The start of at least `size` bytes, or null if the system has none to give.
  char* reserve(std::int64_t size) {
    if (size <= mapped_) return data_;
    struct stat status{};
    if (!file_ || fstat(file_.number(), &status) != 0) return nullptr;
    const std::int64_t wanted = status.st_size >= size ? status.st_size : size + size / 4 + 4096;
    // Pages that are only promised would be a SIGBUS when memory is short.
    if (wanted > status.st_size && posix_fallocate(file_.number(), 0, wanted) != 0) return nullptr;
    void* const start = mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), 0);
    if (start == MAP_FAILED) return nullptr;
    unmap();
    mapped_ = wanted;
    return data_ = static_cast<char*>(start);
  }

  /// Frees the pages, though processes that were forked meanwhile still hold the file.
  bool discard() const { return ftruncate(file_.number(), 0) == 0; }

 private:
  void unmap() const {
    if (data_ != nullptr) munmap(data_, mapped_);
  }

  Descriptor file_;
  char* data_ = nullptr;
  std::int64_t mapped_ = 0;
};

struct Link {
  explicit Link(const LinkEnd& end)
      : socket(Descriptor(end.socket)), memory(end.memory), largest_shared(end.largest_shared) {}

  void send(const Row& row, const Socket::Waiting& waiting = {}) {
    const auto random = std::bit_cast<std::int64_t>(row_random());
    const std::int64_t size = encoded_size(row);
    if (char* const shared = size <= largest_shared ? memory.reserve(size) : nullptr) {
      encode(row, shared);
      std::string body;
      append_integer(body, size);
      socket.send(kSharedRow, random, body, waiting);
    } else {
      socket.send(kRow, random, encoded(row), waiting);
    }
  }

  Row row_of(const Message& message) {
    std::string_view body = message.body;
    if (message.kind == kRow) return decode(body);
    const std::int64_t size = take_integer(body);
    const char* const shared = memory.reserve(size);
    if (shared == nullptr) throw MemoryError("cannot map a row of {} bytes from another process", size);
    return decode({shared, static_cast<std::size_t>(size)});
  }

  Socket socket;
  SharedMemory memory;
  std::int64_t largest_shared;
};

struct Worker : Link {
  Worker(pid_t process, const LinkEnd& end) : Link(end), process(process) {}
  ~Worker() {
    if (getpid() == parent) memory.discard();
  }

  /// Fills in how it ended, if it has. It stays a zombie, which keeps its id from being given to another.
  bool is_our_child(siginfo_t& end) const {
    return waitid(P_PID, process, &end, WEXITED | WNOHANG | WNOWAIT) == 0;
  }

  /// How it ended, or nothing while it runs.
  std::string fate() const {
    siginfo_t end{};
    if (!is_our_child(end)) return "has ended";
    if (end.si_pid == 0) return {};
    if (end.si_code == CLD_EXITED) return text("exited with status {}", end.si_status);
    return text("was killed by signal {} ({}){}", end.si_status, strsignal(end.si_status),
                end.si_status == SIGKILL ? ". The system does that when it runs out of memory" : "");
  }

  void end_by(Clock::time_point deadline) const {
    while (fate().empty() && Clock::now() < deadline) std::this_thread::sleep_for(500us);
    if (siginfo_t end{}; !is_our_child(end)) return;
    kill(-process, SIGKILL);
    kill(process, SIGKILL);
    while (waitpid(process, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  pid_t process;
  pid_t parent = getpid();
};

using WorkerPtr = std::shared_ptr<Worker>;

}  // namespace

struct WorkerPool::State {
  State(std::string who, Hooks hooks, std::chrono::seconds patience)
      : who(std::move(who)), hooks(std::move(hooks)), patience(patience) {}

  Row apply(Row row) {
    const WorkerPtr worker = take_idle();
    Message reply;
    try {
      reply = ask(*worker, row);
      if (reply.kind != kFailure) row = worker->row_of(reply);
    } catch (const Disconnected&) {
      // A process closes its files a moment before it can be waited for.
      for (int look = 0; look < 200; ++look, std::this_thread::sleep_for(5ms)) check_all();
      fail(text("{}: the worker process {} closed its connection", who, worker->process));
    } catch (const Error& error) {
      fail(error.what());
    }
    give_back(worker);
    if (reply.kind == kFailure)
      return hooks.raise.apply(
          {Tensor::copy_of(reply.body.data(), {DType::UInt8, {std::ssize(reply.body)}})});
    row_random() = std::bit_cast<Random>(reply.value);
    return row;
  }

  Message ask(Worker& worker, const Row& row) {
    auto overdue = Clock::now() + patience;
    const Socket::Waiting waiting = [&] {
      check_all();
      if (Clock::now() < overdue) return;
      overdue += patience;
      hooks.report_slow.apply({Tensor::scalar(std::int64_t{worker.process}, DType::Int64)});
    };
    worker.send(row, waiting);
    return worker.socket.receive(waiting);
  }

  /// Any worker's death fails every row: its own row's turn might be long in coming.
  void check_all() {
    const std::lock_guard lock(mutex);
    for (const WorkerPtr& worker : all) {
      if (const std::string fate = worker->fate(); !fate.empty() && failure.empty())
        failure = text("{}: the worker process {} {}", who, worker->process, fate);
    }
    throw_if_over();
  }

  [[noreturn]] void fail(const std::string& message) {
    const std::lock_guard lock(mutex);
    if (failure.empty()) failure = message;
    throw Fatal(failure);
  }

  void throw_if_over() const {
    if (!failure.empty()) throw Fatal(failure);
    if (closed) throw Stopped();
  }

  WorkerPtr take_idle() {
    if (owner == 0) {
      const std::lock_guard only_one(starting);
      if (owner == 0) hooks.start.apply({});
    }
    if (owner == 0) throw Stopped();
    if (owner != getpid())
      throw Fatal(text("{}: its workers belong to the process before the fork. Create a new iterator", who));
    std::unique_lock lock(mutex);
    for (throw_if_over(); idle.empty(); throw_if_over()) freed.wait_for(lock, 100ms);
    WorkerPtr worker = std::move(idle.front());
    idle.pop_front();
    return worker;
  }

  void give_back(const WorkerPtr& worker) {
    const std::lock_guard lock(mutex);
    if (!closed) idle.push_back(worker);
    freed.notify_one();
  }

  const std::string who;
  const Hooks hooks;
  const std::chrono::seconds patience;
  /// The process that started the workers. In any other, the locks may be held for good.
  std::atomic<pid_t> owner = 0;
  std::atomic<bool> closed = false;
  std::mutex starting;
  std::mutex mutex;
  std::condition_variable freed;
  std::vector<WorkerPtr> all;
  std::deque<WorkerPtr> idle;
  std::string failure;
};

WorkerPool::WorkerPool(std::string who, Hooks hooks, std::chrono::seconds patience)
    : state_(std::make_shared<State>(std::move(who), std::move(hooks), patience)) {}

void WorkerPool::add(pid_t process, const LinkEnd& end) const {
  const auto worker = std::make_shared<Worker>(process, end);
  state_->owner = getpid();
  {
    const std::lock_guard lock(state_->mutex);
    state_->all.push_back(worker);
  }
  state_->give_back(worker);
  if (state_->closed) close();
}

Transform WorkerPool::transform() const {
  return {[state = state_](Row row) { return state->apply(std::move(row)); }, true};
}

void WorkerPool::close() const {
  state_->closed = true;
  if (state_->owner != getpid()) return;
  std::vector<WorkerPtr> workers;
  {
    const std::lock_guard lock(state_->mutex);
    workers.swap(state_->all);
    state_->idle.clear();
  }
  for (const WorkerPtr& worker : workers) worker->socket.hang_up();
  // A usual row is finished by then, and so leaves no lock held and no file half written.
  const auto deadline = Clock::now() + 500ms;
  for (const WorkerPtr& worker : workers) worker->end_by(deadline);
}

struct WorkerLoop::State : Link {
  using Link::Link;
};

WorkerLoop::WorkerLoop(pid_t parent, const LinkEnd& end) : state_(std::make_shared<State>(end)) {
  // PR_SET_PDEATHSIG would fire when the thread that forked ends, and siblings may hold the socket open.
  std::thread([parent] {
    while (getppid() == parent) std::this_thread::sleep_for(200ms);
    kill(-getpid(), SIGKILL);
    _exit(1);
  }).detach();
}

void WorkerLoop::serve(const Transform& seed, const Transform& work) const {
  try {
    while (true) {
      const Message request = state_->socket.receive();
      Row row = state_->row_of(request);
      const std::uint64_t for_python = mixed(request.value, 0);
      seed.apply({Tensor::copy_of(&for_python, {DType::UInt64, {}})});
      row_random() = std::bit_cast<Random>(request.value);
      state_->send(work.apply(std::move(row)));
    }
  } catch (const Disconnected&) {
    return;
  }
}

void WorkerLoop::fail(std::string_view description) const { state_->socket.send(kFailure, 0, description); }

}  // namespace ascus::data
