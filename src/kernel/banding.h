#pragma once

#include <memory>
#include <vector>

#include "core/graph.h"
#include "kernel/fused.h"

namespace ascus {

/// Fused kernels that read each other's results through slices, as the stages of a stencil do. They take
/// turns on one band of rows after another, so those results never leave the cache.
class Banded final : public Source {
 public:
  /// An input of the node or, if there is a `stage`, a slice of one of that stage's results.
  struct Read {
    std::size_t index;
    std::optional<std::size_t> stage;
    Ints starts;
  };

  /// While the last stage does rows [a, b), this one does [a + lead, b + lead + halo).
  struct Stage {
    std::shared_ptr<const Fused> kernel;
    std::vector<Read> reads;
    std::int64_t lead = 0;
    std::int64_t halo = 0;
  };

  std::string_view name() const override { return "banded"; }
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override { return stages.back().kernel->infer(inputs); }

  std::vector<Stage> stages;  ///< Each comes after those that it reads.
  std::size_t axis = 0;       ///< The axis that counts rows.
  std::int64_t band_rows = 0;
};

/// Joins each large fused kernel with those whose results nothing else reads.
Graph band(Graph fused);

}  // namespace ascus
