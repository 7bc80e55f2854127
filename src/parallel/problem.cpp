#include "parallel/problem.h"

#include <algorithm>
#include <numeric>

#include "graph/whole_graph.h"
#include "ops/dividing.h"
#include "ops/host_call.h"
#include "parallel/preparation.h"
#include "parallel/strategies.h"

namespace ascus {
namespace {

Layout layout_of(const Ints& labels, const Share& share) {
  Layout layout{.partial = share.partial};
  for (const std::int64_t factor : labels)
    layout.axes.push_back(factor == Division::kWhole ? Cuts() : share.factors[factor]);
  return layout;
}

/// Adds the cuts of the factors that `result` lacks, in an order that depends on nothing else.
void add_folded_cuts(Layout& layout, const Ints& result, const Share& share) {
  for (std::int64_t factor = 0; factor < std::ssize(share.factors); ++factor) {
    if (!result.contains(factor)) layout.partial.append(share.factors[factor]);
  }
  std::ranges::sort(layout.partial, std::greater(), &Cut::stride);
}

Cuts cuts_asked_for(const Graph& graph, const PlanSettings& settings) {
  Cuts all;
  for (const StateSettings& state : settings.state) {
    if (state.residence) all.append(state.residence->kept().cuts());
    if (state.layout) all.append(state.layout->cuts());
  }
  for (const Layout& argument : settings.arguments) all.append(argument.cuts());
  for (const Node& node : graph.nodes) {
    const auto* const mark = node.as<Wished>();
    all.append(mark != nullptr ? mark->wish().layout.value_or(Layout()).cuts() : Cuts());
  }
  return all;
}

}  // namespace

DisjointSets::DisjointSets(std::size_t count) : parents_(count) {
  std::iota(parents_.begin(), parents_.end(), 0);
}

std::int32_t DisjointSets::find(std::int32_t member) {
  while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
  return member;
}

bool Share::uses(Cut cut) const {
  return partial.contains(cut) ||
         std::ranges::any_of(factors, [&](const Cuts& cuts) { return cuts.contains(cut); });
}

Problem::Problem(const Graph& captured, const std::vector<std::size_t>& written, const PlanSettings& chosen)
    : settings(chosen),
      graph(prepare_for_sharding(captured)),
      mesh(make_mesh(settings.stage_size, cuts_asked_for(graph, settings))),
      readers(graph.nodes.size()) {
  for (const Node& node : graph.nodes) add_site(node);
  fix_inputs(written);
  const std::int32_t factor_count =
      sites.empty() ? 0 : sites.back().first_factor + static_cast<std::int32_t>(sites.back().sizes.size());
  DisjointSets sets(factor_count);
  for (std::int32_t node = 0; node < node_count(); ++node) {
    link_factors(node, 0, sets);
    for (const Value operand : sites[node].operands) readers[operand.node].push_back(node);
  }
  for (std::int32_t factor = 0; factor < factor_count; ++factor) colours.push_back(sets.find(factor));
  grant_wishes(*this);
  choose_returned(graph.outputs.size() - written.size());
}

void Problem::add_site(const Node& node) {
  PlanSite site{.operands = node.inputs};
  // A call that looks at slices takes them as they are, so only its token counts.
  if (node.primitive && sight_of(*node.primitive) != Sight::Whole) site.operands.resize(1);
  if (!sites.empty())
    site.first_factor = sites.back().first_factor + static_cast<std::int32_t>(sites.back().sizes.size());
  const Tensors operands = placeholders(graph, site.operands);
  const bool is_empty =
      std::ranges::any_of(operands, [](const Tensor& x) { return x.size() == 0; }) ||
      std::ranges::any_of(node.types, [](const Type& type) { return element_count(type.shape) == 0; });
  std::optional<Division> rule;
  if (!is_empty && !node.constant)
    rule = node.primitive ? node.primitive->divide(operands, node.types) : divide_aligned({}, node.types);
  site.division = rule.value_or(divide_leading(operands, node.types, 0));

  const auto measure = [&](Ints& labels, const Shape& shape) {
    const bool has_too_many_axes = std::ssize(labels) > PlanSite::kMostFactors;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      std::int64_t& factor = labels[axis];
      if (shape[axis] == 1 || factor >= PlanSite::kMostFactors) factor = Division::kWhole;
      if (factor == Division::kWhole) continue;
      if (factor >= std::ssize(site.sizes)) site.sizes.resize(factor + 1, 0);
      site.sizes[factor] = has_too_many_axes ? 1 : std::gcd(site.sizes[factor], std::int64_t{shape[axis]});
    }
  };
  for (std::size_t i = 0; i < operands.size(); ++i) measure(site.division.operands[i], operands[i].shape());
  for (std::size_t i = 0; i < node.types.size(); ++i) measure(site.division.results[i], node.types[i].shape);
  sites.push_back(std::move(site));
}

void Problem::fix_inputs(const std::vector<std::size_t>& written) {
  const std::size_t argument_count = settings.arguments.size();
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    PlanSite& site = sites[graph.inputs[i].node];
    if (i < argument_count) {
      site.fixed = settings.arguments[i];
    } else {
      site.state = static_cast<std::int32_t>(i - argument_count);
      const StateSettings& state = settings.state[site.state];
      site.fixed = state.residence ? state.residence->layout : state.layout;
      if (!state.is_parameter) site.fixed = Layout::whole(graph.type(graph.inputs[i]).rank());
    }
    if (site.fixed) site.fixed = refined(*site.fixed, mesh);
  }
  for (std::size_t i = 0; i < written.size(); ++i) {
    PlanSite& site = sites[graph.inputs[argument_count + written[i]].node];
    site.operands = {graph.outputs[graph.outputs.size() - written.size() + i]};
    site.division.operands = site.division.results;
  }
}

/// A rank that was given some of the samples gets the results for those.
void Problem::choose_returned(std::size_t result_count) {
  for (const Value output : std::span(graph.outputs).first(result_count)) {
    const Shape& shape = graph.type(output).shape;
    Layout layout = Layout::whole(std::ssize(shape));
    for (std::size_t i = 0; i < settings.arguments.size() && !shape.empty(); ++i) {
      const Value argument = graph.inputs[i];
      if (graph.type(argument).rank() == 0 || factor_of(argument, 0) < 0 || factor_of(output, 0) < 0)
        continue;
      const Cuts samples = refined(settings.arguments[i], mesh).axes[0];
      if (colours[factor_of(argument, 0)] == colours[factor_of(output, 0)] &&
          shape[0] % part_count(samples) == 0) {
        layout.axes[0] = samples;
        break;
      }
    }
    returned.push_back(weight_of(output.node) ? std::nullopt : std::optional(layout));
  }
}

Layout Problem::operand_layout(std::int32_t node, const Share& share, std::size_t operand) const {
  const Division& division = sites[node].division;
  Layout layout = layout_of(division.operands[operand], share);
  if (std::cmp_equal(operand, division.addend)) add_folded_cuts(layout, division.results[0], share);
  return layout;
}

Layout Problem::result_layout(Value value, const Share& share) const {
  const Ints& labels = sites[value.node].division.results[value.index];
  Layout layout = layout_of(labels, share);
  add_folded_cuts(layout, labels, share);
  return layout;
}

std::int32_t Problem::factor_of(Value value, std::int64_t axis) const {
  const PlanSite& site = sites[value.node];
  const std::int64_t factor = site.division.results[value.index][axis];
  return factor == Division::kWhole ? -1 : site.first_factor + static_cast<std::int32_t>(factor);
}

void Problem::link_factors(std::int32_t node, std::int32_t first, DisjointSets& sets) const {
  const PlanSite& site = sites[node];
  const std::int32_t base = sites[first].first_factor;
  for (std::size_t i = 0; i < site.operands.size(); ++i) {
    const Ints& labels = site.division.operands[i];
    for (std::int64_t axis = 0; axis < std::ssize(labels) && site.operands[i].node >= first; ++axis) {
      if (const std::int32_t theirs = factor_of(site.operands[i], axis);
          theirs >= 0 && labels[axis] != Division::kWhole)
        sets.merge(site.first_factor + static_cast<std::int32_t>(labels[axis]) - base, theirs - base);
    }
  }
}

std::optional<std::int32_t> Problem::weight_of(std::int32_t node) const {
  if (graph.nodes[node].as<GradientOf>() == nullptr) return std::nullopt;
  const std::int32_t weight = sites[node].operands[1].node;
  return sites[weight].state >= 0 ? std::optional(weight) : std::nullopt;
}

}  // namespace ascus
