#pragma once

#include <vector>

#include "parallel/costs.h"

namespace ascus {

/// A choice for every site, which keeps the fixed layouts.
///
/// It takes one cut of the mesh at a time, and tries it on each colour, on each region of one, and on each
/// site, keeping whatever lowers the cost, until nothing does. While the plan needs more memory than a device
/// has, memory gets dearer.
std::vector<Choice> search(const Problem& problem);

/// Throws ValueError for choices that were made for another graph.
std::vector<Share> shares_of(const Problem& problem, const std::vector<Choice>& choices);

}  // namespace ascus
