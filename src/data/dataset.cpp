#include "data/dataset.h"

#include <algorithm>

#include "core/error.h"

namespace ascus::data {

Dataset::Dataset(Names columns) : columns_(std::move(columns)) {
  for (const std::string& name : columns_) {
    if (std::ranges::count(columns_, name) > 1) {
      throw RuntimeError("a dataset cannot have two columns named '{}', but these would be {}", name,
                         quoted(columns_));
    }
  }
}

Ints Dataset::positions_of(const Names& names, std::string_view operation) const {
  Ints positions;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(columns_, name);
    if (found == columns_.end()) {
      throw RuntimeError("{}: there is no column '{}'; the dataset has {}", operation, name,
                         quoted(columns_));
    }
    positions.push_back(found - columns_.begin());
  }
  return positions;
}

std::string quoted(const Names& names) {
  std::string result;
  for (const std::string& name : names) result += text("{}'{}'", result.empty() ? "" : ", ", name);
  return result;
}

}  // namespace ascus::data
