#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "parallel/network/socket.h"
#include "parallel/network/store_protocol.h"

namespace ascus::network {

struct StoreAddress {
  std::string host;
  int port = 0;
  std::string token;
};

/// A connection to a store, which threads may share. Once the store is lost, every call throws RuntimeError.
class StoreClient {
 public:
  /// Tries for `patience` to reach the store, and allows it `silence` for each reply. `while_waiting` is
  /// called a few times a second during any wait, and may throw to end it.
  StoreClient(const StoreAddress& address, Seconds patience, Seconds silence,
              std::function<void()> while_waiting);

  Message ask(const Message& request);

  void set(const std::string& key, const std::string& value) { ask({"set", key, value}); }
  std::optional<std::string> find(const std::string& key);
  /// Nothing if it is still not set after `timeout`.
  std::optional<std::string> await(const std::string& key, Seconds timeout);
  bool erase(const std::string& key) { return ask({"delete", key})[0] == "yes"; }
  /// Returns the sum. A key that is not set counts as 0.
  std::int64_t add(const std::string& key, std::int64_t amount);
  /// Sets the key unless it is set, and returns what it then holds.
  std::string claim(const std::string& key, const std::string& value) {
    return ask({"claim", key, value}).back();
  }

  /// The address by which the store's host knows this one.
  const std::string& own_host() const { return own_host_; }

 private:
  std::string name_;
  std::string own_host_;
  Seconds silence_;
  std::function<void()> while_waiting_;
  std::mutex mutex_;
  std::optional<Socket> socket_;
};

}  // namespace ascus::network
