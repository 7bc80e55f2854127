#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The files that say how Parameters are sharded, and which ranks hold the same slices.

namespace ascus::io {

using Numbers = std::vector<std::int64_t>;

struct ParameterLayout {
  Numbers device_matrix;
  /// One list, with an entry for each axis of the tensor; or a list for each axis.
  std::vector<Numbers> tensor_maps;
  Numbers split_shape;
  Numbers indices_offset;
  std::int64_t field = 0;
  std::int64_t shard_step = 0;
  std::int64_t shard_size = 0;
};

/// For one operator, or the Parameter that it reads, the number of slices along each axis of each input.
struct OperatorStrategy {
  std::int64_t stage = 0;
  std::vector<Numbers> counts;
};

struct StrategyFile {
  std::int64_t current_stage = 0;
  std::vector<std::pair<std::string, OperatorStrategy>> operators;
  std::vector<std::pair<std::string, ParameterLayout>> layouts;
};

/// These two throw ValueError, with a message that completes "the file is ...".
StrategyFile parse_strategy_file(std::string_view bytes);
Numbers parse_group_file(std::string_view bytes);

std::string serialize(const StrategyFile& file);
std::string serialize_group_file(const Numbers& ranks);

}  // namespace ascus::io
