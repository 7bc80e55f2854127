#include "ops/suppression.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/error.h"
#include "core/interpreter.h"
#include "core/threads.h"
#include "ops/batching.h"
#include "ops/composite.h"
#include "ops/elementwise.h"

namespace ascus {
namespace {

template <class T>
T intersection_over_union(const T* a, const T* b) {
  const auto shared = [&](int axis) {
    const T end = std::min(std::max(a[axis], a[axis + 2]), std::max(b[axis], b[axis + 2]));
    const T start = std::max(std::min(a[axis], a[axis + 2]), std::min(b[axis], b[axis + 2]));
    return std::max(end - start, T{0});
  };
  const auto area = [](const T* box) { return std::abs((box[2] - box[0]) * (box[3] - box[1])); };
  const T intersection = shared(0) * shared(1);
  return intersection > 0 ? intersection / (area(a) + area(b) - intersection) : T{0};
}

/// (rows, candidates, threshold, limit), which share their batch axes.
class Suppress final : public Composite {
 public:
  explicit Suppress(bool are_boxes) : are_boxes_(are_boxes) {}
  std::string_view name() const override { return "suppress"; }
  Attributes attributes() const override { return {{"are_boxes", are_boxes_}}; }
  Staging staging() const override { return Staging::Deferred; }
  bool is_differentiable() const override { return false; }
  Types infer(Inputs inputs) const override { return {inputs[1].type()}; }
  Tensors batch(const Batch& batch) const override { return ascus::bind(*this, all_mapped(batch)); }

  Tensors decompose(Inputs inputs) const override {
    Tensors packed;
    for (const Tensor& input : inputs) packed.push_back(input.packed());
    const Tensor kept = Tensor::empty(inputs[1].type());
    const std::int64_t count = kept.dim(kept.rank() - 1);
    const auto select =
        inputs[0].dtype() == DType::Float32 ? &Suppress::select<float> : &Suppress::select<double>;
    parallel_for(inputs[2].size(), grain_for(count * 16 + 1), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t list = first; list < last; ++list) {
        (this->*select)(packed, list, count, kept.data<bool>() + list * count);
      }
    });
    return {kept};
  }

 private:
  template <class T>
  void select(const Tensors& in, std::int64_t list, std::int64_t count, bool* is_kept) const {
    const std::int64_t width = are_boxes_ ? 4 : count;
    const T* rows = in[0].data<T>() + list * count * width;
    const bool* is_candidate = in[1].data<bool>() + list * count;
    const T threshold = in[2].data<T>()[list];
    const std::int64_t limit = in[3].data<std::int64_t>()[list];
    std::vector<std::int64_t> kept;
    for (std::int64_t i = 0; i < count; ++i) {
      const T* row = rows + i * width;
      const auto suppresses = [&](std::int64_t j) {
        return are_boxes_ ? intersection_over_union(row, rows + j * width) > threshold : row[j] >= threshold;
      };
      is_kept[i] = is_candidate[i] && std::ssize(kept) < limit && std::ranges::none_of(kept, suppresses);
      if (is_kept[i]) kept.push_back(i);
    }
  }

  bool are_boxes_;
};

}  // namespace

Tensor suppress(const Tensor& rows, const Tensor& candidates, const Tensor& threshold, const Tensor& limit,
                bool are_boxes) {
  require_floating(rows, "suppress");
  const Shape& shape = candidates.shape();
  if (candidates.rank() == 0 || rows.shape() != joined(shape, {are_boxes ? Dim(4) : shape.back()})) {
    throw ValueError("suppress: {} does not have a row for each of the candidates {}", rows.type(),
                     candidates.type());
  }
  const Shape lists = shape.slice(0, shape.size() - 1);
  const Tensor wide = widen(rows);
  return apply<Suppress>(
      {wide, cast(candidates, DType::Bool), broadcast_to(cast(threshold, wide.dtype()), lists),
       broadcast_to(cast(limit, DType::Int64), lists)},
      are_boxes);
}

}  // namespace ascus
