#pragma once

#include <string_view>

namespace ascus {

/// What to report on standard error, from the comma-separated words in ASCUS_DEBUG.
struct DebugOptions {
  bool ir = false;       ///< Every graph, after every pass.
  bool rules = false;    ///< Every rewrite, by the name of its rule.
  bool kernels = false;  ///< The time of every kernel of every compiled call.
  bool verify = false;   ///< Run the verifier after every pass.
};
const DebugOptions& debug_options();

void debug_print(std::string_view line);

}  // namespace ascus
