#include "data/sharing/cache_client.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <bit>
#include <cstring>
#include <mutex>

#include "core/error.h"
#include "data/random.h"

namespace ascus::data {
namespace {

/// In tenths of a second. A server that was suspended would otherwise hold its clients for ever.
constexpr int kPatience = 600;

Socket connect_to(const CacheAddress& address) {
  // A socket's path has room for only 107 bytes, and the folder's may be longer.
  const Descriptor folder(::open(address.folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  sockaddr_un path{AF_UNIX, {}};
  text("/proc/self/fd/{}/{}.socket", folder.number(), address.port)
      .copy(path.sun_path, sizeof path.sun_path - 1);
  Descriptor descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int number = descriptor.number();
  Socket socket(std::move(descriptor));
  const auto connected = [&] {
    return connect(number, reinterpret_cast<sockaddr*>(&path), sizeof path) == 0;
  };
  for (int tries = 0; !connected(); ++tries) {
    if ((errno == EAGAIN || errno == EINTR) && tries < kPatience) continue;
    throw RuntimeError(
        "Cache server with port {0} is unreachable. Start it as this user with `dataset-cache --start -p "
        "{0}`",
        address.port);
  }
  if (!socket.peer_is_same_user())
    throw RuntimeError("Cache server with port {} belongs to another user", address.port);
  return socket;
}

std::string as_list(std::span<const std::int64_t> integers) {
  return {reinterpret_cast<const char*>(integers.data()), integers.size_bytes()};
}

/// The indices of one pass, and for each a byte that says whether the cache had it at the start.
struct Order {
  Indices indices;
  std::string stored;
};

struct OpenCache : CacheConnection {
  OpenCache(const CacheClient::Settings& settings, const Pass& pass)
      : CacheConnection(settings.address, pass) {
    const Indices request{settings.session, settings.key, settings.megabytes, settings.spills ? 1 : 0};
    total = ask(CacheRequest::Open, 0, as_list(request)).value;
  }

  bool put(std::int64_t index, const Row& row) const {
    return ask(CacheRequest::Put, index, encoded(row)).value != 0;
  }

  std::int64_t total;
};

/// One pass through a cache.
class Reader {
 public:
  Reader(OpenCache cache, Order order, Stream missing, std::int64_t prefetch)
      : cache_(std::move(cache)),
        order_(std::move(order)),
        missing_(std::move(missing)),
        prefetch_(prefetch) {}

  std::optional<Row> next() {
    // The pipeline below is read to its end, as it would be without a cache.
    if (position_ == order_.indices.size()) return missing_ ? missing_() : std::nullopt;
    std::optional<Row> row = order_.stored[position_] != 0 ? fetch() : missing_();
    if (row && order_.stored[position_] == 0 && has_room_)
      has_room_ = cache_.put(order_.indices[position_], *row);
    ++position_;
    return row;
  }

 private:
  Row fetch() {
    if (unread_.empty()) {
      Indices wanted;
      for (std::size_t i = position_; i < order_.indices.size() && std::ssize(wanted) < prefetch_; ++i) {
        if (order_.stored[i] != 0) wanted.push_back(order_.indices[i]);
      }
      fetched_ = cache_.ask(CacheRequest::Fetch, 0, as_list(wanted)).body;
      unread_ = fetched_;
    }
    const std::int64_t size = take_integer(unread_);
    return decode(take_bytes(unread_, size));
  }

  OpenCache cache_;
  Order order_;
  Stream missing_;
  std::int64_t prefetch_;
  std::size_t position_ = 0;
  bool has_room_ = true;
  std::string fetched_;
  std::string_view unread_;
};

Stream read(OpenCache cache, Order order, Stream missing, std::int64_t prefetch, const Pass& pass) {
  const auto reader =
      std::make_shared<Reader>(std::move(cache), std::move(order), std::move(missing), prefetch);
  return [reader, pass] {
    pass.check_running();
    return reader->next();
  };
}

}  // namespace

CacheConnection::CacheConnection(const CacheAddress& address, Pass pass)
    : port_(address.port), pass_(std::move(pass)), socket_(connect_to(address)) {}

Message CacheConnection::ask(CacheRequest request, std::int64_t value, std::string_view body) const {
  int waits = 0;
  const Socket::Waiting waiting = [&] {
    pass_.check_running();
    if (++waits > kPatience) throw RuntimeError("Cache server with port {} does not answer", port_);
  };
  try {
    socket_.send(static_cast<std::int64_t>(request), value, body, waiting);
    Message reply = socket_.receive(waiting);
    if (reply.kind != static_cast<std::int64_t>(request))
      throw RuntimeError("{} (cache server on port {})", reply.body, port_);
    return reply;
  } catch (const Disconnected&) {
    throw RuntimeError("Cache server with port {} is unreachable: it has stopped", port_);
  }
}

struct CacheClient::State {
  explicit State(Settings settings) : settings(std::move(settings)) {}

  const Settings settings;
  /// Held while a pass opens, during which the sampler leaves its choice in `order`.
  std::mutex opening;
  std::optional<Order> order;
};

namespace {

struct Merged : Operation {
  Merged(DatasetPtr missing, std::shared_ptr<CacheClient::State> state)
      : Operation(std::move(missing)), state(std::move(state)) {}

  Stream open(const Pass& pass) const override {
    const std::lock_guard lock(state->opening);
    Stream missing = input()->open(pass);
    ensure(state->order.has_value(), "a source under a cache asks its sampler as it opens");
    return read(OpenCache(state->settings, pass), *std::exchange(state->order, {}), std::move(missing),
                state->settings.prefetch, pass);
  }

  std::shared_ptr<CacheClient::State> state;
};

struct Replayed : Operation {
  Replayed(DatasetPtr whole, Sampler sampler, CacheClient::Settings settings)
      : Operation(std::move(whole)), sampler(std::move(sampler)), settings(std::move(settings)) {}

  Length length() const override {
    const std::int64_t total = OpenCache(settings, {}).total;
    return {sampler.count(total >= 0 ? total : input()->length().rows)};
  }

  Stream open(const Pass& pass) const override {
    OpenCache cache(settings, pass);
    Indices indices = sampler.order(cache.total >= 0 ? cache.total : fill(cache, pass), pass.number);
    std::string stored(indices.size(), 1);
    return read(std::move(cache), {std::move(indices), std::move(stored)}, {}, settings.prefetch, pass);
  }

  /// Processes that do this at once store the same rows, and so need not wait for each other.
  std::int64_t fill(const OpenCache& cache, const Pass& pass) const {
    const Stream rows = input()->open(pass);
    std::int64_t total = 0;
    while (const std::optional<Row> row = rows()) {
      if (cache.put(total++, *row)) continue;
      throw RuntimeError(
          "Out of memory: the cache is full after {} rows, but must hold all of a source that is read in "
          "order. "
          "Give it a larger size, or spilling=True",
          total - 1);
    }
    cache.ask(CacheRequest::SetTotal, total);
    return total;
  }

  Sampler sampler;
  CacheClient::Settings settings;
};

std::uint64_t& noted_random() {
  thread_local std::uint64_t state = 0;
  return state;
}

}  // namespace

CacheClient::CacheClient(Settings settings) : state_(std::make_shared<State>(std::move(settings))) {}

void CacheClient::check() const { const OpenCache opened(state_->settings, {}); }

Sampler CacheClient::only_missing(const Sampler& sampler) const {
  Sampler filtered = sampler;
  filtered.order = [state = state_, choose = sampler.order](std::int64_t rows, std::uint64_t pass) {
    Order& order = state->order.emplace(Order{choose(rows, pass), {}});
    order.stored = OpenCache(state->settings, {}).ask(CacheRequest::Has, 0, as_list(order.indices)).body;
    Indices missing;
    for (std::size_t i = 0; i < order.indices.size(); ++i) {
      if (order.stored.at(i) == 0) missing.push_back(order.indices[i]);
    }
    return missing;
  };
  return filtered;
}

DatasetPtr CacheClient::merged(DatasetPtr missing) const {
  return std::make_shared<Merged>(std::move(missing), state_);
}

DatasetPtr CacheClient::replayed(DatasetPtr whole, Sampler sampler) const {
  return std::make_shared<Replayed>(std::move(whole), std::move(sampler), state_->settings);
}

Transform note_draws() {
  return {[](Row row) {
    noted_random() = std::bit_cast<std::uint64_t>(row_random());
    return row;
  }};
}

Transform refuse_draws(std::string message) {
  return {[message = std::move(message)](Row row) {
    if (noted_random() != std::bit_cast<std::uint64_t>(row_random())) throw RuntimeError("{}", message);
    return row;
  }};
}

}  // namespace ascus::data
