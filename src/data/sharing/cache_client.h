#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "data/dataset.h"
#include "data/sampler.h"
#include "data/sharing/cache_server.h"
#include "data/sharing/wire.h"
#include "data/transform.h"

namespace ascus::data {

/// Where a server listens: the socket `<port>.socket` in `folder`.
struct CacheAddress {
  std::string folder;
  int port = 0;
};

/// A connection to a server of this user's. Whatever goes wrong is a RuntimeError that names the port.
class CacheConnection {
 public:
  explicit CacheConnection(const CacheAddress& address, Pass pass = {});

  Message ask(CacheRequest request, std::int64_t value = 0, std::string_view body = {}) const;

 private:
  int port_;
  Pass pass_;
  Socket socket_;
};

/// Puts one cache of a server into a pipeline.
class CacheClient {
 public:
  struct Settings {
    CacheAddress address;
    std::int64_t session = 0;
    /// Tells this pipeline's cache from the others of the session.
    std::int64_t key = 0;
    std::int64_t megabytes = 0;
    bool spills = false;
    /// How many rows one request fetches.
    std::int64_t prefetch = 1;
  };

  explicit CacheClient(Settings settings);

  /// Makes the cache if it is new. Throws if the server cannot be reached, or refuses.
  void check() const;

  /// For a source that is read by index: what `sampler` chooses and the cache lacks.
  Sampler only_missing(const Sampler& sampler) const;
  /// All rows that the sampler given to `only_missing` chooses. `missing` gives one row for each index that
  /// passes that filter; they are stored while there is room.
  DatasetPtr merged(DatasetPtr missing) const;

  /// For a source that is read in order: stores all of `whole` first, and then reads what `sampler` chooses.
  DatasetPtr replayed(DatasetPtr whole, Sampler sampler) const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

/// Transforms for the two ends of a chain under a cache. The second throws if the chain drew random numbers.
Transform note_draws();
Transform refuse_draws(std::string message);

}  // namespace ascus::data
