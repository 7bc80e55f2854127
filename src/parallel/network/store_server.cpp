#include "parallel/network/store_server.h"

#include <poll.h>

#include <algorithm>

#include "core/error.h"

namespace ascus::network {
namespace {

constexpr int kTickMilliseconds = 50;
/// Connections that say nothing must not use up the process's descriptors.
constexpr std::ptrdiff_t kMostStrangers = 256;
constexpr Seconds kTimeToGreet{10};

}  // namespace

StoreServer::StoreServer(const std::string& host, int port, std::string token)
    : listener_(Socket::listen(host, port)),
      state_(std::move(token)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void StoreServer::serve(const std::stop_token& stop) {
  std::vector<pollfd> watched;
  while (!stop.stop_requested()) {
    watched.assign(1, {listener_.descriptor(), POLLIN, 0});
    // A caller that does not read its reply is not heard again.
    for (const Connection& connection : connections_) {
      watched.push_back({connection.socket.descriptor(),
                         static_cast<std::int16_t>(connection.pending.empty() ? POLLIN : POLLOUT), 0});
    }
    poll(watched.data(), watched.size(), kTickMilliseconds);
    auto event = watched.begin();
    connections_.remove_if([&](Connection& connection) {
      const bool is_late = !connection.caller.is_admitted && Clock::now() - connection.opened > kTimeToGreet;
      const bool stays = ((++event)->revents == 0 || attend_to(connection)) && !is_late;
      if (!stays) state_.hang_up(connection.caller);
      return !stays;
    });
    if (watched[0].revents != 0) admit();
    state_.check_silence();
    caller_count_ = static_cast<int>(std::ranges::count_if(
        connections_, [](const Connection& connection) { return connection.caller.is_admitted; }));
  }
}

void StoreServer::admit() {
  std::optional<Socket> socket = listener_.accept();
  if (!socket) return;
  const auto is_stranger = [](const Connection& connection) { return !connection.caller.is_admitted; };
  if (std::ranges::count_if(connections_, is_stranger) >= kMostStrangers)
    connections_.erase(std::ranges::find_if(connections_, is_stranger));
  connections_.push_back({std::move(*socket)});
}

bool StoreServer::attend_to(Connection& connection) {
  if (connection.pending.empty() && !connection.socket.receive(connection.arrived)) return false;
  try {
    connection.pending += state_.answer_next(connection.caller, connection.arrived).value_or("");
  } catch (const ValueError&) {
    return false;
  }
  return connection.socket.send(connection.pending);
}

}  // namespace ascus::network
