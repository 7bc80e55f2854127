#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace ascus::network {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A TCP socket that never blocks, except in `wait`.
class Socket {
 public:
  /// On that address alone. Port 0 picks a free one. Throws OSError.
  static Socket listen(const std::string& host, int port);
  /// Nothing if nobody answers there in time.
  static std::optional<Socket> connect(const std::string& host, int port, Seconds timeout);

  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  std::optional<Socket> accept() const;
  /// Appends what has arrived, or sends from the front of `pending`. False once the connection is gone.
  bool receive(std::string& arrived) const;
  bool send(std::string& pending) const;
  /// Until there is something to receive or, if asked, room to send.
  void wait(bool for_room, Seconds timeout) const;

  int descriptor() const { return descriptor_; }
  /// The numeric address of this end.
  std::string host() const { return own_name().first; }
  int port() const { return own_name().second; }

 private:
  explicit Socket(int descriptor);
  std::pair<std::string, int> own_name() const;

  int descriptor_;
};

}  // namespace ascus::network
