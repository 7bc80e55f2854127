#pragma once

#include <string>
#include <vector>

#include "io/file.h"
#include "io/models/program.h"

namespace ascus::io::onnx {

/// A message holds under 2 GiB, and the nodes need some of that.
inline constexpr std::int64_t kMostInlineBytes = (std::int64_t{2} << 30) - (std::int64_t{64} << 20);

struct Options {
  /// Those that are left out are `input_0`, `output_0` and so on.
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  /// One for each dynamic axis of the arguments, in order.
  std::vector<std::string> axis_names;
  bool stores_weights = true;
  /// Whether stored weights are inputs too, which a caller may replace.
  bool lists_weights = false;
  /// Above this many bytes, weights go to `<path>.data`.
  std::int64_t most_inline_bytes = kMostInlineBytes;
  std::string producer_version;
};

/// Throws NotImplementedError, and writes nothing, if the program needs what ONNX cannot express.
void write(const std::string& path, const Program& program, const Options& options, const Poll& poll = {});

}  // namespace ascus::io::onnx
