#include "parallel/network/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "core/error.h"

namespace ascus::network {
namespace {

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr int kHighestPort = 65535;

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

/// Null for a name that is unknown.
Addresses resolve(const std::string& host, int port) {
  if (port < 0 || port > kHighestPort)
    throw ValueError("a port is from 0 to {}, but got {}", kHighestPort, port);
  const addrinfo hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) found = nullptr;
  return {found, freeaddrinfo};
}

void switch_on(int descriptor, int level, int option) {
  const int on = 1;
  setsockopt(descriptor, level, option, &on, sizeof on);
}

bool is_transient(int error) { return error == EAGAIN || error == EINTR; }

}  // namespace

Socket::Socket(int descriptor) : descriptor_(descriptor) { switch_on(descriptor, IPPROTO_TCP, TCP_NODELAY); }

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Socket Socket::listen(const std::string& host, int port) {
  const Addresses addresses = resolve(host, port);
  std::string reason = "the name is unknown";
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    Socket made(socket(address->ai_family, SOCK_STREAM | kFlags, 0));
    switch_on(made.descriptor_, SOL_SOCKET, SO_REUSEADDR);
    if (::bind(made.descriptor_, address->ai_addr, address->ai_addrlen) == 0 &&
        ::listen(made.descriptor_, SOMAXCONN) == 0) {
      return made;
    }
    reason = std::generic_category().message(errno);
  }
  throw OSError("cannot listen on {}:{}: {}", host, port, reason);
}

std::optional<Socket> Socket::connect(const std::string& host, int port, Seconds timeout) {
  const Addresses addresses = resolve(host, port);
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    Socket made(socket(address->ai_family, SOCK_STREAM | kFlags, 0));
    if (::connect(made.descriptor_, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
      continue;
    made.wait(true, timeout);
    sockaddr_storage peer{};
    socklen_t length = sizeof peer;
    // While nobody listens, the system may pick that very port for this end, and connect it to itself.
    if (getpeername(made.descriptor_, reinterpret_cast<sockaddr*>(&peer), &length) == 0 &&
        made.port() != port)
      return made;
  }
  return std::nullopt;
}

std::optional<Socket> Socket::accept() const {
  const int accepted = accept4(descriptor_, nullptr, nullptr, kFlags);
  return accepted < 0 ? std::nullopt : std::optional(Socket(accepted));
}

bool Socket::receive(std::string& arrived) const {
  std::array<char, 16384> chunk;
  const ssize_t count = recv(descriptor_, chunk.data(), chunk.size(), 0);
  if (count > 0) arrived.append(chunk.data(), count);
  return count > 0 || (count < 0 && is_transient(errno));
}

bool Socket::send(std::string& pending) const {
  if (pending.empty()) return true;
  const ssize_t count = ::send(descriptor_, pending.data(), pending.size(), MSG_NOSIGNAL);
  if (count > 0) pending.erase(0, count);
  return count >= 0 || is_transient(errno);
}

void Socket::wait(bool for_room, Seconds timeout) const {
  pollfd wanted{descriptor_, static_cast<std::int16_t>(for_room ? POLLIN | POLLOUT : POLLIN), 0};
  poll(&wanted, 1, static_cast<int>(timeout.count() * 1000));
}

std::pair<std::string, int> Socket::own_name() const {
  sockaddr_storage address{};
  socklen_t length = sizeof address;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{'0'};
  getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &length);
  getnameinfo(reinterpret_cast<sockaddr*>(&address), length, host.data(), host.size(), port.data(),
              port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), std::stoi(port.data())};
}

}  // namespace ascus::network
