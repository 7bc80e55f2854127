#pragma once

#include <string>
#include <vector>

#include "core/error.h"
#include "graph/shared_library.h"

// Drivers and their libraries are loaded at run time, so that one build serves machines that lack them.

namespace ascus::gpu {

/// The first of `paths` that loads. The error gives the system's reason for the last.
inline SharedLibrary load_any(const std::vector<std::string>& paths) {
  for (std::size_t i = 0; i + 1 < paths.size(); ++i) {
    try {
      return SharedLibrary(paths[i]);
    } catch (const RuntimeError&) {
      continue;
    }
  }
  return SharedLibrary(paths.back());
}

/// The functions of a library that Ascus can do without; null if it is not installed.
template <class Functions>
const Functions* if_installed() {
  static const Functions* const loaded = []() -> const Functions* {
    try {
      return new Functions();
    } catch (const RuntimeError&) {
      return nullptr;
    }
  }();
  return loaded;
}

/// A library's function. Calling it passes its status to `Check`, so that none can be overlooked.
template <class Function, auto Check>
struct Imported {
  Imported(const SharedLibrary& library, const char* symbol)
      : unchecked(library.find<Function>(symbol)), name(symbol) {
    if (unchecked == nullptr) throw RuntimeError("the library that should have {} is too old", symbol);
  }

  template <class... Args>
  void operator()(Args... args) const {
    Check(unchecked(args...), name);
  }

  /// For OpenCL's functions that return an object, and put their status in a last argument.
  template <class... Args>
  auto create(Args... args) const {
    std::int32_t status = 0;
    auto object = unchecked(args..., &status);
    Check(status, name);
    return object;
  }

  Function* unchecked;
  const char* name;
};

}  // namespace ascus::gpu

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define ASCUS_QUOTED(name) #name
/// Declares a member, of a struct with a `library` and a `check`, for the function that the header declares.
/// Where the header defines the name as that of a later version, that is the one which is loaded.
#define ASCUS_IMPORT(name) \
  Imported<decltype(::name), check> name { library, ASCUS_QUOTED(name) }
// NOLINTEND(bugprone-macro-parentheses)
