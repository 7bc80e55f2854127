#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ascus {

namespace detail {

template <class T>
decltype(auto) printable(const T& value) {
  if constexpr (requires { to_string(value); }) {
    return to_string(value);
  } else {
    return (value);
  }
}

template <class... Args>
std::string format_printable(std::string_view pattern, const Args&... args) {
  return fmt::vformat(pattern, fmt::make_format_args(args...));
}

}  // namespace detail

/// fmt::format that also takes anything with a `to_string` in this namespace: dtypes, shapes, types.
template <class... Args>
std::string text(std::string_view pattern, const Args&... args) {
  return detail::format_printable(pattern, detail::printable(args)...);
}

/// Each kind becomes the Python exception of the same name.
enum class ErrorKind : std::uint8_t { Value, Type, Index, Runtime, Memory, OS, NotImplemented };

/// A mistake in the caller's input. Messages name the function, what it got and what it needed.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <ErrorKind Kind>
struct ErrorOf : Error {
  template <class... Args>
  [[gnu::cold, gnu::noinline]] explicit ErrorOf(std::string_view pattern, const Args&... args)
      : Error(Kind, text(pattern, args...)) {}
};

using ValueError = ErrorOf<ErrorKind::Value>;
using TypeError = ErrorOf<ErrorKind::Type>;
using IndexError = ErrorOf<ErrorKind::Index>;
using RuntimeError = ErrorOf<ErrorKind::Runtime>;
using MemoryError = ErrorOf<ErrorKind::Memory>;
using OSError = ErrorOf<ErrorKind::OS>;
using NotImplementedError = ErrorOf<ErrorKind::NotImplemented>;

/// Reports a fault in Ascus itself, as an exception rather than an abort.
[[noreturn]] void internal_error(std::string_view what,
                                 std::source_location where = std::source_location::current());

/// An assertion about our own code; never use it on a user's input.
inline void ensure(bool holds, std::string_view what,
                   std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    internal_error(what, where);
  }
}

}  // namespace ascus
