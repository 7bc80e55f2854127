#include "data/sharing/wire.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "core/error.h"

namespace ascus::data {
namespace {

constexpr std::int64_t kWord = sizeof(std::int64_t);
using Header = std::array<std::int64_t, 3>;

[[noreturn]] void damaged() { throw RuntimeError("a message from another process is damaged"); }

/// Shows `visit` the pieces of a row's encoding, in their order.
template <class Visit>
void for_each_piece(const Row& row, const Visit& visit) {
  const auto word = [&](std::int64_t value) { visit(&value, kWord); };
  word(std::ssize(row));
  for (const Tensor& any_layout : row) {
    const Tensor column = any_layout.packed();
    word(static_cast<std::int64_t>(column.dtype()));
    word(column.rank());
    for (const std::int64_t size : column.shape()) word(size);
    if (!holds_strings(column.dtype())) {
      visit(column.bytes(), column.size() * itemsize(column.dtype()));
      continue;
    }
    for (const std::string& item : std::span(column.data<std::string>(), column.size())) {
      word(std::ssize(item));
      visit(item.data(), std::ssize(item));
    }
  }
}

Tensor take_column(std::string_view& bytes) {
  const std::int64_t dtype = take_integer(bytes);
  if (dtype < 0 || dtype > static_cast<std::int64_t>(DType::Pickle)) damaged();
  Type type{static_cast<DType>(dtype), {}};
  std::int64_t least = holds_strings(type.dtype) ? kWord : itemsize(type.dtype);
  for (std::int64_t rank = take_integer(bytes); rank > 0; --rank) {
    const std::int64_t size = take_integer(bytes);
    if (size < 0 || __builtin_mul_overflow(least, size, &least)) damaged();
    type.shape.push_back(size);
  }
  if (least > std::ssize(bytes)) damaged();
  if (!holds_strings(type.dtype)) return Tensor::copy_of(take_bytes(bytes, least).data(), std::move(type));
  Tensor column = Tensor::empty(std::move(type));
  for (std::string& item : std::span(column.data<std::string>(), column.size())) {
    const std::int64_t length = take_integer(bytes);
    item = take_bytes(bytes, length);
  }
  return column;
}

/// Calls `move(done)`, a `send` or `recv`, until `size` bytes have passed.
template <class Move>
void transfer(std::int64_t size, const Socket::Waiting& waiting, const Move& move) {
  for (std::int64_t done = 0; done < size;) {
    const std::int64_t moved = move(done);
    if (moved > 0) {
      done += moved;
    } else if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
      throw Disconnected();
    } else if (waiting) {
      waiting();
    }
  }
}

}  // namespace

std::int64_t encoded_size(const Row& row) {
  std::int64_t total = 0;
  for_each_piece(row, [&](const void*, std::int64_t size) { total += size; });
  return total;
}

void encode(const Row& row, char* out) {
  for_each_piece(row, [&](const void* piece, std::int64_t size) {
    if (size > 0) std::memcpy(out, piece, size);
    out += size;
  });
}

std::string encoded(const Row& row) {
  std::string bytes(encoded_size(row), '\0');
  encode(row, bytes.data());
  return bytes;
}

Row decode(std::string_view bytes) {
  Row row;
  for (std::int64_t count = take_integer(bytes); count > 0; --count) row.push_back(take_column(bytes));
  return row;
}

std::string_view take_bytes(std::string_view& bytes, std::int64_t count) {
  if (count < 0 || count > std::ssize(bytes)) damaged();
  const std::string_view start = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return start;
}

std::int64_t take_integer(std::string_view& bytes) {
  const std::string_view word = take_bytes(bytes, kWord);
  std::int64_t value = 0;
  std::memcpy(&value, word.data(), word.size());
  return value;
}

void append_integer(std::string& bytes, std::int64_t value) {
  bytes.append(reinterpret_cast<const char*>(&value), kWord);
}

Socket::Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
  const timeval tick{0, 100'000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(descriptor_.number(), SOL_SOCKET, option, &tick, sizeof tick);
}

void Socket::send(std::int64_t kind, std::int64_t value, std::string_view body,
                  const Waiting& waiting) const {
  const auto send_all = [&](std::string_view bytes) {
    transfer(std::ssize(bytes), waiting, [&](std::int64_t done) {
      return ::send(descriptor_.number(), &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
    });
  };
  std::string start;
  for (const std::int64_t word : Header{kind, value, std::ssize(body)}) append_integer(start, word);
  // A short body goes with the header, so that the receiver is woken once.
  if (body.size() <= 16384) start += std::exchange(body, {});
  send_all(start);
  send_all(body);
}

Message Socket::receive(const Waiting& waiting) const {
  const auto fill = [&](char* bytes, std::int64_t size) {
    transfer(size, waiting,
             [&](std::int64_t done) { return recv(descriptor_.number(), bytes + done, size - done, 0); });
  };
  Header header{};
  fill(reinterpret_cast<char*>(header.data()), sizeof header);
  Message message{header[0], header[1], {}};
  // The body grows as it arrives, so that a wrong size claims no memory.
  while (std::ssize(message.body) < header[2]) {
    const std::int64_t done = std::ssize(message.body);
    const std::int64_t more = std::min(header[2] - done, std::max(done, std::int64_t{1} << 26));
    message.body.resize(done + more);
    fill(message.body.data() + done, more);
  }
  return message;
}

void Socket::hang_up() const { shutdown(descriptor_.number(), SHUT_RDWR); }

bool Socket::peer_is_same_user() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(descriptor_.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

}  // namespace ascus::data
