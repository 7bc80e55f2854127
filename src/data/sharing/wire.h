#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "data/row.h"
#include "io/descriptor.h"

// Rows and messages as they pass between processes on one machine, and so in its byte order.

namespace ascus::data {

std::int64_t encoded_size(const Row& row);
/// Writes `encoded_size(row)` bytes.
void encode(const Row& row, char* out);
std::string encoded(const Row& row);
Row decode(std::string_view bytes);

/// Removes and returns the start of `bytes`. Both throw if there is too little.
std::string_view take_bytes(std::string_view& bytes, std::int64_t count);
std::int64_t take_integer(std::string_view& bytes);
void append_integer(std::string& bytes, std::int64_t value);

using io::Descriptor;

struct Disconnected : std::exception {
  const char* what() const noexcept override { return "the other process closed the connection"; }
};

/// What `kind` and `value` mean is for each protocol to say.
struct Message {
  std::int64_t kind = 0;
  std::int64_t value = 0;
  std::string body;
};

/// One end of a stream socket. Throws `Disconnected` once the other is gone.
class Socket {
 public:
  /// Is called ten times a second while the other end keeps this one waiting, and throws to give up.
  using Waiting = std::function<void()>;

  explicit Socket(Descriptor descriptor);

  void send(std::int64_t kind, std::int64_t value, std::string_view body, const Waiting& waiting = {}) const;
  Message receive(const Waiting& waiting = {}) const;
  /// Ends the connection for both sides, even if forked children still hold the descriptor.
  void hang_up() const;
  bool peer_is_same_user() const;

 private:
  Descriptor descriptor_;
};

}  // namespace ascus::data
