#include "backends/gpu/walk.h"

#include "core/error.h"

namespace ascus::gpu {

Walk::Walk(const Shape& domain, const Axes& axes, const std::vector<Strides>& strides)
    : strides_(strides.size()) {
  for (const std::int64_t axis : axes) {
    const std::int64_t size = domain[axis];
    if (size == 1) continue;
    bool merges = !sizes_.empty();
    for (std::size_t i = 0; merges && i < strides.size(); ++i)
      merges = strides_[i].back() == strides[i][axis] * size;
    if (!merges) sizes_.push_back(1);
    sizes_.back() *= size;
    for (std::size_t i = 0; i < strides.size(); ++i) {
      if (merges) strides_[i].pop_back();
      strides_[i].push_back(strides[i][axis]);
    }
  }
}

std::int64_t Walk::count() const { return element_count(sizes_); }

std::string Walk::offsets(Source& source, const std::string& index, const std::string& prefix,
                          std::size_t least_rank) const {
  const std::size_t rank = std::max(sizes_.size(), source.is_specialized() ? 1 : least_rank);
  const std::size_t padding = rank - sizes_.size();
  std::string statements = text("    idx {}_rest = {};\n", prefix, index);
  for (std::size_t axis = rank; axis-- > 1;) {
    source.size(text("{}_size{}", prefix, axis), axis < padding ? 1 : sizes_[axis - padding]);
    statements +=
        text("    const idx {0}_along{1} = {0}_rest % {0}_size{1}; {0}_rest /= {0}_size{1};\n", prefix, axis);
  }
  statements += text("    const idx {0}_along0 = {0}_rest;\n", prefix);
  for (std::size_t i = 0; i < strides_.size(); ++i) {
    statements += text("    const idx {}{} = ", prefix, i);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      source.size(text("{}{}_stride{}", prefix, i, axis), axis < padding ? 0 : strides_[i][axis - padding]);
      statements +=
          text("{0}_along{2} * {0}{1}_stride{2}{3}", prefix, i, axis, axis + 1 < rank ? " + " : ";\n");
    }
  }
  return statements;
}

}  // namespace ascus::gpu
