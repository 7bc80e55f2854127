#pragma once

#include <string>
#include <vector>

#include "core/graph.h"
#include "parallel/carrier.h"
#include "parallel/layout.h"

namespace ascus {

/// One step of a plan that moves data.
struct Transfer {
  std::string kind;
  Type whole;
  std::int64_t rank_count = 0;
  std::int64_t bytes = 0;  ///< What this rank receives.
  SourceLine source;
};

/// One rank's part of a tensor.
struct Shard {
  Tensor part;
  Shape whole;
  Layout layout;
};

/// Takes tensors from one layout to another, as one rank of a stage, and keeps an account.
class Mover {
 public:
  /// A sum that is ready to be made: by `all_reduce`, or if it `scatters` by `reduce_scatter`.
  struct Sum {
    Shard terms;  ///< With the layout that the sum will have.
    Group group;
    bool scatters;
  };

  /// `rank` counts from the stage's `first_rank`.
  Mover(std::int32_t first_rank, std::int32_t rank) : first_rank_(first_rank), rank_(rank) {}

  Tensor move(Shard x, const Layout& to, Fold fold = Fold::Sum);
  /// The first sum that `move` would make, for the caller to make instead; nothing if there is none.
  std::optional<Sum> next_sum(Shard x, const Layout& to);

  void note(std::string kind, const Shard& x, std::int64_t rank_count, std::int64_t elements);

  SourceLine source;  ///< That of the node which is being served.
  std::vector<Transfer> transfers;

 private:
  Group group_along(const Cuts& cuts) const;
  void take_free_cuts(Shard& x, const Layout& to) const;
  Tensor gather(const Shard& x, const Layout& to);
  Tensor rearrange(const Shard& x, const Layout& to);

  std::int32_t first_rank_;
  std::int32_t rank_;
};

}  // namespace ascus
