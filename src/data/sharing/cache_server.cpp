#include "data/sharing/cache_server.h"

#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "core/error.h"
#include "data/sharing/wire.h"
#include "data/turns.h"

namespace ascus::data {
namespace {

/// A reply to `Fetch` ends with the row that takes it past this.
constexpr std::int64_t kLongestReply = std::int64_t{4} << 20;
/// What the table and the allocator spend on a row, beyond its bytes.
constexpr std::int64_t kRowOverhead = 96;

/// A file with no name, which the system removes however the server ends.
Descriptor spill_file(const std::string& folder) {
  std::string path = folder + "/ascus-cache-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw RuntimeError("cannot spill to '{}': {}", folder, std::strerror(errno));
  unlink(path.c_str());
  return file;
}

/// The rows of one pipeline. Nothing is evicted: with epochs that read every row once, no row is likelier to
/// be wanted than those already there.
class Cache {
 public:
  Cache(std::int64_t limit, Descriptor spill, std::atomic<std::int64_t>& server_room)
      : limit_(limit), spill_(std::move(spill)), server_room_(server_room) {}

  bool put(std::int64_t index, std::string bytes) {
    const std::lock_guard lock(mutex_);
    if (rows_.contains(index)) return true;
    if (destroyed) return false;
    const std::int64_t size = std::ssize(bytes);
    if (claim_memory(size + kRowOverhead)) {
      rows_[index] = {std::move(bytes), -1, size};
    } else if (spill_ && pwrite(spill_.number(), bytes.data(), size, disk_bytes_) == size) {
      rows_[index] = {{}, std::exchange(disk_bytes_, disk_bytes_ + size), size};
      ++disk_rows_;
    } else {
      return false;
    }
    row_bytes_ += size;
    return true;
  }

  std::string has(std::string_view indices) {
    const std::shared_lock lock(mutex_);
    std::string flags;
    while (!indices.empty()) flags += static_cast<char>(rows_.contains(take_integer(indices)));
    return flags;
  }

  std::string fetch(std::string_view indices) {
    const std::shared_lock lock(mutex_);
    std::string reply;
    while (!indices.empty() && std::ssize(reply) < kLongestReply) {
      const auto found = rows_.find(take_integer(indices));
      if (found == rows_.end()) throw RuntimeError("the cache lacks a row that was asked for");
      const Stored& row = found->second;
      append_integer(reply, row.size);
      reply += row.bytes;
      if (row.offset < 0) continue;
      reply.resize(reply.size() + row.size);
      if (pread(spill_.number(), &reply[reply.size() - row.size], row.size, row.offset) != row.size)
        throw RuntimeError("cannot read a spilled row: {}", std::strerror(errno));
    }
    return reply;
  }

  void append_counts(std::string& list) {
    const std::shared_lock lock(mutex_);
    const std::int64_t rows = std::ssize(rows_);
    for (const std::int64_t count : {rows - disk_rows_, disk_rows_, rows == 0 ? 0 : row_bytes_ / rows})
      append_integer(list, count);
  }

  /// Frees the rows now: an idle connection may hold the cache for long.
  void destroy() {
    const std::lock_guard lock(mutex_);
    destroyed = true;
    rows_.clear();
    spill_ = Descriptor();
    server_room_ += std::exchange(memory_bytes_, 0);
  }

  std::atomic<std::int64_t> total = -1;
  std::atomic<bool> destroyed = false;
  std::atomic<bool> was_full = false;

 private:
  struct Stored {
    std::string bytes;
    std::int64_t offset = -1;  ///< In the spill file.
    std::int64_t size = 0;
  };

  bool claim_memory(std::int64_t bytes) {
    if (limit_ > 0 && memory_bytes_ + bytes > limit_) return false;
    if (server_room_.fetch_sub(bytes) < bytes) {
      server_room_ += bytes;
      return false;
    }
    memory_bytes_ += bytes;
    return true;
  }

  std::int64_t limit_;
  Descriptor spill_;
  std::atomic<std::int64_t>& server_room_;
  std::shared_mutex mutex_;
  std::unordered_map<std::int64_t, Stored> rows_;
  std::int64_t memory_bytes_ = 0;
  std::int64_t disk_bytes_ = 0;
  std::int64_t disk_rows_ = 0;
  std::int64_t row_bytes_ = 0;
};

using CachePtr = std::shared_ptr<Cache>;
using Session = std::map<std::int64_t, CachePtr>;

}  // namespace

struct CacheServer::State {
  explicit State(Settings given)
      : settings(std::move(given)), room(settings.memory_bytes), turns(settings.workers) {}

  void log(int level, const std::string& line) const {
    if (level >= settings.log_level) std::fputs((line + "\n").c_str(), stderr);
  }

  Session& session(std::int64_t id) {
    const auto found = sessions.find(id);
    if (found == sessions.end()) throw RuntimeError("Session id {} not found", id);
    return found->second;
  }

  std::int64_t new_session() {
    // An id from before a restart should be refused, and not find another's rows.
    std::uint32_t id = 0;
    while (id == 0 || sessions.contains(id)) {
      if (getrandom(&id, sizeof id, 0) < 0)
        throw RuntimeError("cannot choose an id: {}", std::strerror(errno));
    }
    sessions[id];
    log(1, text("created session {}", id));
    return id;
  }

  CachePtr open(std::string_view body) {
    const std::int64_t id = take_integer(body);
    const std::int64_t key = take_integer(body);
    const std::int64_t megabytes = std::clamp<std::int64_t>(take_integer(body), 0, std::int64_t{1} << 40);
    const bool spills = take_integer(body) != 0;
    Session& caches = session(id);
    if (spills && settings.spill_folder.empty())
      throw RuntimeError("Server is not set up with spill support: start it with --spilldir");
    if (!caches.contains(key)) {
      Descriptor file = spills ? spill_file(settings.spill_folder) : Descriptor();
      caches[key] = std::make_shared<Cache>(megabytes << 20, std::move(file), room);
      log(1, text("created a cache in session {}", id));
    }
    return caches[key];
  }

  std::string list() const {
    std::string body;
    for (const auto& [id, caches] : sessions) {
      if (caches.empty()) {
        append_integer(body, id);
        body.append(4 * sizeof id, '\0');
      }
      for (const auto& [key, cache] : caches) {
        append_integer(body, id);
        append_integer(body, key);
        cache->append_counts(body);
      }
    }
    return body;
  }

  /// The requests about the server and its sessions.
  void manage(const Message& request, CachePtr& cache, Message& reply) {
    const std::lock_guard lock(mutex);
    const auto kind = static_cast<CacheRequest>(request.kind);
    if (kind == CacheRequest::Describe) reply.body = settings.description;
    if (kind == CacheRequest::NewSession) reply.value = new_session();
    if (kind == CacheRequest::List) reply.body = list();
    if (kind == CacheRequest::Open) reply.value = (cache = open(request.body))->total;
    if (kind == CacheRequest::DestroySession) {
      for (const auto& entry : session(request.value)) entry.second->destroy();
      sessions.erase(request.value);
      log(1, text("destroyed session {}", request.value));
    }
  }

  /// The requests about rows.
  void use(Message& request, Cache& cache, Message& reply) const {
    if (cache.destroyed) throw RuntimeError("the cache's session was destroyed");
    const auto kind = static_cast<CacheRequest>(request.kind);
    if (kind == CacheRequest::Has) reply.body = cache.has(request.body);
    if (kind == CacheRequest::Fetch) reply.body = cache.fetch(request.body);
    if (kind == CacheRequest::SetTotal) cache.total = request.value;
    if (kind == CacheRequest::Put) {
      reply.value = static_cast<std::int64_t>(cache.put(request.value, std::move(request.body)));
      if (reply.value == 0 && !cache.was_full.exchange(true)) log(2, "a cache is full");
    }
  }

  Message answer(Message request, CachePtr& cache) {
    Message reply{request.kind, 0, {}};
    const std::lock_guard turn(turns);
    try {
      if (request.kind <= 0 || request.kind > static_cast<std::int64_t>(CacheRequest::SetTotal))
        throw RuntimeError("the server does not know request {}", request.kind);
      if (request.kind <= static_cast<std::int64_t>(CacheRequest::Open)) {
        manage(request, cache, reply);
      } else {
        if (!cache) throw RuntimeError("no cache is open");
        use(request, *cache, reply);
      }
    } catch (const std::exception& error) {
      log(3, error.what());
      reply = {static_cast<std::int64_t>(CacheRequest::Refused), 0, error.what()};
    }
    return reply;
  }

  const Settings settings;
  std::atomic<std::int64_t> room;
  Turns turns;
  std::mutex mutex;
  std::map<std::int64_t, Session> sessions;
};

CacheServer::CacheServer(Settings settings) : state_(std::make_shared<State>(std::move(settings))) {}

bool CacheServer::attend(int socket) const {
  const Socket client{Descriptor(socket)};
  if (!client.peer_is_same_user()) {
    state_->log(3, "refused a process of another user");
    return false;
  }
  state_->log(0, "a client connected");
  try {
    for (CachePtr cache;;) {
      const Message reply = state_->answer(client.receive(), cache);
      client.send(reply.kind, reply.value, reply.body);
      if (reply.kind == static_cast<std::int64_t>(CacheRequest::Stop)) return true;
    }
  } catch (const Disconnected&) {
    return false;
  }
}

}  // namespace ascus::data
