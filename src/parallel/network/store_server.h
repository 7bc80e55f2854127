#pragma once

#include <atomic>
#include <list>
#include <string>
#include <thread>

#include "parallel/network/store_state.h"

namespace ascus::network {

/// Serves a store from a thread of its own. A connection that lacks the token is dropped, and changes
/// nothing.
class StoreServer {
 public:
  StoreServer(const std::string& host, int port, std::string token);

  int port() const { return listener_.port(); }
  /// How many connections have shown the token.
  int caller_count() const { return caller_count_; }

 private:
  struct Connection {
    Socket socket;
    Clock::time_point opened = Clock::now();
    StoreState::Caller caller;
    std::string arrived;
    std::string pending;
  };

  void serve(const std::stop_token& stop);
  void admit();
  /// False if the connection is to be closed.
  bool attend_to(Connection& connection);

  Socket listener_;
  StoreState state_;
  std::list<Connection> connections_;
  std::atomic<int> caller_count_ = 0;
  std::jthread thread_;
};

}  // namespace ascus::network
