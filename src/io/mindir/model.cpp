#include "io/mindir/model.h"

#include <algorithm>
#include <array>

namespace ascus::io::mindir {
namespace {

/// In the order of DType.
constexpr std::array<std::int64_t, kDTypeCount> kTypeIds{30, 32, 33, 34, 35, 37, 38, 39,
                                                         40, 42, 45, 43, 44, 51, 52, 12};

}  // namespace

std::int64_t type_id(DType dtype) { return kTypeIds.at(static_cast<std::size_t>(dtype)); }

std::optional<DType> dtype_of_id(std::int64_t id) {
  const auto* const found = std::ranges::find(kTypeIds, id);
  if (found == kTypeIds.end()) return std::nullopt;
  return static_cast<DType>(found - kTypeIds.begin());
}

}  // namespace ascus::io::mindir
