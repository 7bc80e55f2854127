#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace ascus::data {

/// The kinds of a message to the cache's server. Each is answered with its own kind, or with `Refused`,
/// whose body says why. Lists in a body are of 64-bit integers.
enum class CacheRequest : std::uint8_t {
  Refused,
  Describe,        ///< Gives the server's description.
  NewSession,      ///< Gives its id as the value.
  DestroySession,  ///< The value is its id.
  /// Gives, for each cache, its session, key, rows in memory, rows on disk and mean bytes a row. A session
  /// with no cache has the key 0.
  List,
  Stop,
  /// Chooses the connection's cache, and makes it if it is new. The body lists its session, key, megabytes
  /// (0: no limit of its own) and whether it spills. Gives the `SetTotal`, or -1.
  Open,
  Has,       ///< Gives a byte for each index in the body.
  Fetch,     ///< Gives the size and bytes of the rows at the first few indices in the body.
  Put,       ///< The value is the index and the body the row. Gives whether there was room.
  SetTotal,  ///< Says that the rows below the value are the whole dataset.
};

/// Keeps encoded rows for the processes of one user, and never looks inside them.
class CacheServer {
 public:
  struct Settings {
    std::string description;
    /// Empty if nothing may spill.
    std::string spill_folder;
    /// For all caches together.
    std::int64_t memory_bytes = 0;
    /// How many requests are worked on at once.
    int workers = 1;
    /// 0 logs each connection, 1 sessions and caches, 2 a full cache, and 3 refusals.
    int log_level = 1;
  };

  explicit CacheServer(Settings settings);

  /// Takes over a connected socket, and answers until it closes. Returns whether it asked the server to stop.
  /// Any number of threads may call it at once.
  bool attend(int socket) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace ascus::data
