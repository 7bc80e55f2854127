#pragma once

#include <string_view>

namespace ascus {

/// What to report on standard error, from the comma-separated words in ASCUS_DEBUG.
struct DebugOptions {
  bool ir = false;       ///< Every graph as captured, simplified and fused.
  bool rules = false;    ///< Every rewrite, by the name of its rule.
  bool kernels = false;  ///< The time of every kernel of every compiled call.
  bool verify = false;   ///< Run the verifier at those stages.
};
const DebugOptions& debug_options();

void debug_print(std::string_view line);

}  // namespace ascus
