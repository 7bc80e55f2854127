#include "core/debug.h"

#include <cstdlib>
#include <string>

#include "core/error.h"

namespace ascus {

const DebugOptions& debug_options() {
  static const DebugOptions options = [] {
    const char* const variable = std::getenv("ASCUS_DEBUG");
    const std::string words = text(",{},", variable != nullptr ? variable : "");
    const auto has = [&](std::string_view word) {
      return words.find(text(",{},", word)) != std::string::npos;
    };
    return DebugOptions{
        .ir = has("ir"), .rules = has("rules"), .kernels = has("kernels"), .verify = has("verify")};
  }();
  return options;
}

void debug_print(std::string_view line) { fmt::print(stderr, "{}\n", line); }

}  // namespace ascus
