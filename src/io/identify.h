#pragma once

#include <optional>
#include <string_view>

namespace ascus::io {

/// How much of a file `identify` can use.
inline constexpr int kHeadBytes = 512;

/// What a file is, judged by its first bytes, if it is of a kind that gets mistaken for a checkpoint or
/// a dataset. The answer completes "it is ...".
std::optional<std::string_view> identify(std::string_view head);

}  // namespace ascus::io
