#pragma once

#include <string>

#include "io/file.h"
#include "io/mindir/model.h"

namespace ascus::io::mindir {

inline constexpr std::int64_t kMostInlineBytes = std::int64_t{1} << 30;

/// Writes `<name>.mindir` and returns its path. If the weights take more than `most_inline_bytes`, it
/// writes `<name>_graph.mindir` instead, with the weights in `<name>_variables/`.
std::string write(const std::string& path, const Model& model, const WriteOptions& options,
                  std::int64_t most_inline_bytes = kMostInlineBytes);

/// The plain contents of one file that holds it all.
std::string encode(const Model& model);

}  // namespace ascus::io::mindir
