#pragma once

#include <array>
#include <string_view>

#include "core/primitive.h"
#include "parallel/carrier.h"

// The ops between ranks. Their derivatives are those of the sum of all ranks' objectives. Values are folded
// in the order of the group, halves in Float32, so every rank gets the same bits.

namespace ascus {

/// The peer of an operand that is not sent, and of a result that is zeros. Either ties a rank that has
/// nothing to give, or to get, into the derivative, in which it must take part too.
inline constexpr std::int32_t kNobody = -1;

/// In the order of `Fold`.
inline constexpr std::array<std::string_view, 4> kFoldNames{"sum", "product", "max", "min"};

/// Sends each of `outgoing` to its destination, and returns a tensor of each type from its source. The peers
/// are ranks of the job, and may include this one. Every other way to move tensors is a case of this.
Tensors exchange(const Occasion& occasion, Inputs outgoing, Group destinations, Types incoming,
                 Group sources);

/// Each rank's `x`, along a new first axis.
Tensor all_gather(const Tensor& x, const Occasion& occasion);
/// The first axis of `x` has an entry for each rank, which gets the fold of those that are for it.
Tensor reduce_scatter(const Tensor& x, const Occasion& occasion, Fold fold = Fold::Sum);
Tensor all_reduce(const Tensor& x, const Occasion& occasion, Fold fold = Fold::Sum);

/// As an op whose first operand and result are the token: `reduce_scatter` if it `scatters`, else
/// `all_reduce`.
PrimitivePtr summation(Occasion occasion, bool scatters);

/// Folds the ranks' values, in order.
Tensor folded(Inputs parts, Fold fold);

}  // namespace ascus
