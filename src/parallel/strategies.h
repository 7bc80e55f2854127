#pragma once

#include "parallel/problem.h"

namespace ascus {

/// Fixes the layout of each site that marks a wish. Where a strategy gives only counts, axes that its op ties
/// together get the same cuts, and the others different ones, from the widest stride down. A Parameter lies
/// as the first wish for it says.
void grant_wishes(Problem& problem);

}  // namespace ascus
