#pragma once

#include <Python.h>

#include <type_traits>

namespace ascus::python {

/// Sets Python's error indicator from the exception being handled.
void raise_in_python() noexcept;

/// Runs `body` for the C API, where failure is a null or -1 result rather than an exception.
template <class Body>
auto guarded(const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    raise_in_python();
    if constexpr (std::is_pointer_v<decltype(body())>) {
      return nullptr;
    } else {
      return -1;
    }
  }
}

}  // namespace ascus::python
