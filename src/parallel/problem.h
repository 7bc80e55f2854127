#pragma once

#include <vector>

#include "core/graph.h"
#include "parallel/marks.h"
#include "parallel/settings.h"

namespace ascus {

/// Sets of things numbered from zero, which can be merged.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count);
  std::int32_t find(std::int32_t member);
  void merge(std::int32_t a, std::int32_t b) { parents_[find(a)] = find(b); }

 private:
  std::vector<std::int32_t> parents_;
};

/// A node, as the planner sees it. An input is one that passes its value on unchanged, and a variable's has
/// its new value for an operand, since that must come to lie where the old one did.
struct PlanSite {
  static constexpr std::int64_t kMostFactors = 14;

  Values operands;
  Division division;
  Ints sizes;  ///< For each factor, the most parts that it can be cut into; 0 if no axis has it.
  /// The number of its first factor among those of all sites.
  std::int32_t first_factor = 0;
  /// Where it is given: that of an argument, a variable that has been placed, or a wish.
  std::optional<Layout> fixed;
  std::int32_t state = -1;  ///< The position of its variable, if it is one's input.
};

/// Which cuts divide a site's work.
struct Share {
  std::vector<Cuts> factors;
  Cuts partial;  ///< Along these, partial sums pass through it.

  bool uses(Cut cut) const;
};

/// A graph of whole tensors in which every node has a sharding rule, or runs whole, and the mesh to plan it
/// on.
class Problem {
 public:
  /// The graph's last inputs are the variables, and its last outputs the new values of those in `written`.
  Problem(const Graph& captured, const std::vector<std::size_t>& written, const PlanSettings& chosen);

  Layout operand_layout(std::int32_t node, const Share& share, std::size_t operand) const;
  Layout result_layout(Value value, const Share& share) const;

  /// The number, among those of all sites, of the factor that cuts an axis of a value; -1 if none does.
  std::int32_t factor_of(Value value, std::int64_t axis) const;
  /// Merges the factors of a site with those that its operands bring, if their producers are `first` or
  /// later. `sets` numbers factors from that node's first.
  void link_factors(std::int32_t node, std::int32_t first, DisjointSets& sets) const;
  std::int32_t node_count() const { return static_cast<std::int32_t>(sites.size()); }
  /// The input of the variable whose gradient a node marks, if it does.
  std::optional<std::int32_t> weight_of(std::int32_t node) const;

  const PlanSettings& settings;
  const Graph graph;
  Cuts mesh;
  std::vector<PlanSite> sites;
  std::vector<std::vector<std::int32_t>> readers;  ///< Of each node, once for each operand.
  /// For each factor, the first of those that it is tied to through operands. Cutting all of one colour moves
  /// no data between them: the batch is a colour, and so are the heads of one attention layer.
  std::vector<std::int32_t> colours;
  /// For each result of the function, the layout in which it is returned; nothing for that of its producer.
  std::vector<std::optional<Layout>> returned;

 private:
  void add_site(const Node& node);
  void fix_inputs(const std::vector<std::size_t>& written);
  void choose_returned(std::size_t result_count);
};

}  // namespace ascus
