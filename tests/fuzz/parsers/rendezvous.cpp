#include <array>

#include "parallel/network/store_state.h"
#include "target.h"

// The input is what arrives on four connections: pieces, each after a byte for its connection and its length.
void ascus::fuzz::parse(std::string_view bytes) {
  struct Connection {
    network::StoreState::Caller caller;
    std::string arrived;
  };
  network::StoreState store("token");
  std::array<Connection, 4> connections;
  while (!bytes.empty()) {
    const unsigned options = take_options(bytes);
    Connection& connection = connections.at(options & 3U);
    const std::string_view piece = bytes.substr(0, options >> 2U);
    connection.arrived += piece;
    bytes.remove_prefix(piece.size());
    const auto answer = [&] {
      while (store.answer_next(connection.caller, connection.arrived)) continue;
    };
    if (piece.empty() || !succeeds(answer)) store.hang_up(std::exchange(connection, {}).caller);
  }
  store.check_silence();
}
