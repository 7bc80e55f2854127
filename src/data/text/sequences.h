#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "data/transform.h"

// Transforms of sequences of tokens, which lie along the last axis.

namespace ascus::data {

/// A token, and how many times at most it is repeated.
using Padding = std::pair<std::string, std::int64_t>;

/// For each of `sizes` in turn, all runs of that many tokens, each joined by `separator`.
Transform ngram(const std::vector<std::int64_t>& sizes, const Padding& left, const Padding& right,
                const std::string& separator);
Transform sliding_window(std::int64_t width);
Transform truncate_sequence(std::int64_t length);
/// Shortens the longer of two sequences, on a tie the second, until they have `length` tokens together.
Transform truncate_pair(std::int64_t length);
Transform add_token(const std::string& token, bool at_start);

}  // namespace ascus::data
