#pragma once

#include <vector>

#include "graph/region.h"

// Control flow that depends on tensors. Its nodes decide when they run, so their derivative is simply what a
// tape then records: the branch that was taken, or each turn of the loop with the values that it carried.
namespace ascus {

/// The results of the branch that the integer or Bool scalar `index` picks; a negative one counts from the
/// end. The branches take no inputs of their own, and their results have the same types.
Tensors cond(const Tensor& index, std::vector<Closure> branches);

/// Applies `body` to `carried` for as long as the first of those, a Bool scalar, is true.
Tensors while_loop(Inputs carried, Closure body);

}  // namespace ascus
