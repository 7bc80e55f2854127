#pragma once

#include <span>

#include "graph/rewriter.h"

namespace ascus {

/// Identities that leave every bit of every result as it was, except where a rule says otherwise.
/// They drop `stop_gradient`, so they are for graphs that will not be differentiated.
std::span<const Rule> simplification_rules();

}  // namespace ascus
