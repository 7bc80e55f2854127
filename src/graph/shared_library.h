#pragma once

#include <dlfcn.h>

#include <string>

#include "core/error.h"

namespace ascus {

/// A user's library. It is never unloaded, since graphs and exceptions may hold on to its code.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message per thread.
    if (handle_ == nullptr) throw RuntimeError("cannot load the library {}", dlerror());
  }

  /// Null if it has none of that name.
  template <class Function>
  Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name.c_str()));
  }

 private:
  void* handle_;
};

}  // namespace ascus
