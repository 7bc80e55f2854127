#include "parallel/costs.h"

#include <algorithm>
#include <numeric>

namespace ascus {
namespace {

/// A processor gets through far more than this while one byte arrives. Counting so few keeps every rank busy
/// with its own part of each product, and leaves the search to find the way that moves least.
constexpr double kFlopsPerByte = 8;
/// Other ops are bound by memory, which is about this much quicker than a network.
constexpr double kWrittenPerByte = 64;
/// Where all else is equal, a variable is cut.
constexpr double kKeptPerByte = 4096;

}  // namespace

Costs::Costs(const Problem& problem)
    : problem_(problem), sites_(problem.sites.size()), values_(problem.graph) {
  for (std::int32_t node = 0; node < problem.node_count(); ++node) {
    const Division& division = problem.sites[node].division;
    const Node& source = problem.graph.nodes[node];
    const auto table_of = [&](const Ints& labels, const Ints* folded_unless_in) {
      Table table{};
      table[Choice::kPartial] = Choice::kPartial;
      for (std::int64_t factor = 0; folded_unless_in != nullptr && factor < PlanSite::kMostFactors;
           ++factor) {
        if (!folded_unless_in->contains(factor)) table[Choice::label_of(factor)] = Choice::kPartial;
      }
      for (std::int64_t axis = 0; axis < std::min(std::ssize(labels), PlanSite::kMostFactors); ++axis) {
        if (labels[axis] != Division::kWhole) table[Choice::label_of(labels[axis])] = Choice::label_of(axis);
      }
      return table;
    };
    SiteCost& site = sites_[node];
    for (std::int64_t i = 0; i < std::ssize(division.operands); ++i)
      site.operands.push_back(
          table_of(division.operands[i], i == division.addend ? division.results.data() : nullptr));
    for (std::int32_t i = 0; i < std::ssize(division.results); ++i) {
      site.results.push_back(
          table_of(division.results[i], division.fold == Fold::Sum ? &division.results[i] : nullptr));
      values_[{node, i}].bytes = static_cast<double>(byte_count(source.types[i]));
      if (source.as<View>() == nullptr && source.as<Mark>() == nullptr && !source.constant)
        site.made_bytes += values_[{node, i}].bytes;
    }
    site.work = source.primitive ? division.flops / kFlopsPerByte + site.made_bytes / kWrittenPerByte
                                 : site.made_bytes / kKeptPerByte;
    total_ += site_cost(site);
  }
  for (const PlanSite& site : problem.sites) {
    for (const Value operand : site.operands) want(operand, Choice(), 1);
  }
  for (std::size_t i = 0; i < problem.returned.size(); ++i) {
    if (const std::optional<Layout>& layout = problem.returned[i])
      want(problem.graph.outputs[i], encode(*layout), 1);
  }
}

Choice Costs::encode(const Layout& layout) const {
  Choice encoded;
  for (std::size_t cut = 0; cut < problem_.mesh.size(); ++cut) {
    for (std::int64_t axis = 0; axis < std::min(std::ssize(layout.axes), PlanSite::kMostFactors); ++axis) {
      if (layout.axes[axis].contains(problem_.mesh[cut])) encoded = encoded.with(cut, Choice::label_of(axis));
    }
  }
  return encoded;
}

void Costs::choose(std::int32_t node, Choice choice) {
  SiteCost& site = sites_[node];
  total_ -= site_cost(site);
  const Choice before = std::exchange(site.choice, choice);
  total_ += site_cost(site);
  for (std::size_t i = 0; i < site.operands.size(); ++i) {
    const Choice old = translate(before, site.operands[i]);
    const Choice fresh = translate(choice, site.operands[i]);
    if (old == fresh) continue;
    want(problem_.sites[node].operands[i], old, -1);
    want(problem_.sites[node].operands[i], fresh, 1);
  }
  for (std::int32_t i = 0; i < std::ssize(site.results); ++i) {
    ValueCost& value = values_[{node, i}];
    value.lying = translate(choice, site.results[i]);
    reprice(value);
  }
}

Choice Costs::translate(Choice choice, const Table& table) const {
  std::uint64_t bits = 0;
  for (std::size_t cut = 0; cut < problem_.mesh.size(); ++cut)
    bits |= std::uint64_t{table[choice[cut]]} << (4 * cut);
  return Choice(bits);
}

double Costs::parts(Choice choice) const {
  double count = 1;
  for (std::size_t cut = 0; cut < problem_.mesh.size(); ++cut) {
    if (Choice::is_factor(choice[cut])) count *= problem_.mesh[cut].size;
  }
  return count;
}

/// The share of a whole tensor that the average rank receives. It follows the steps of `Mover`.
double Costs::share_moved(Choice from, Choice to) const {
  if (from == to) return 0;
  double scattered = 1;
  double summed = 1;
  // A rank has as much of its new slice as lies within the cuts of both layouts. Of one axis, they share cuts
  // only until they first differ.
  double crossed = 1;
  std::uint32_t differing_axes = 0;
  for (std::size_t cut = 0; cut < problem_.mesh.size(); ++cut) {
    const double size = problem_.mesh[cut].size;
    Choice::Label have = from[cut];
    const Choice::Label need = to[cut];
    if (have == Choice::kPartial && need != Choice::kPartial) {
      (need == Choice::kNone ? summed : scattered) *= size;
      have = need;
    }
    const bool is_shared = have == need && (differing_axes >> have & 1) == 0;
    if (Choice::is_factor(have)) crossed *= size;
    if (Choice::is_factor(need) && !is_shared) crossed *= size;
    if (!is_shared) differing_axes |= 1U << have | 1U << need;
  }
  const double held = 1 / parts(from);
  return held * (1 - 1 / scattered) + 2 * held / scattered * (1 - 1 / summed) + 1 / parts(to) - 1 / crossed;
}

void Costs::want(Value value, Choice layout, std::int32_t readers) {
  ValueCost& entry = values_[value];
  auto* const found = std::ranges::find(entry.wanted, layout, &std::pair<Choice, std::int32_t>::first);
  if (found == entry.wanted.end()) {
    entry.wanted.push_back({layout, readers});
  } else if (found->second += readers; found->second == 0) {
    entry.wanted.erase_at(found - entry.wanted.begin());
  } else {
    return;
  }
  reprice(entry);
}

void Costs::reprice(ValueCost& value) {
  double share = 0;
  for (const auto& [layout, readers] : value.wanted) {
    const auto is_cut_from = [&, finer = layout](const auto& other) {
      return other.first != finer && parts(other.first) < parts(finer) &&
             share_moved(other.first, finer) == 0;
    };
    if (layout != value.lying && std::ranges::none_of(value.wanted, is_cut_from))
      share += share_moved(value.lying, layout);
  }
  total_ += share * value.bytes - std::exchange(value.cost, share * value.bytes);
}

void Costs::price_memory(double price) {
  for (const SiteCost& site : sites_)
    total_ += (price - memory_price_) * site.made_bytes / parts(site.choice);
  memory_price_ = price;
}

double Costs::peak_bytes() const {
  const std::int32_t count = problem_.node_count();
  std::vector<std::int32_t> last_read(count);
  std::vector<double> changes(count + 1);
  for (std::int32_t node = count; node-- > 0;) {
    const Node& source = problem_.graph.nodes[node];
    last_read[node] = source.is_input() ? count - 1 : std::max(last_read[node], node);
    for (const Value input : source.inputs)
      last_read[input.node] =
          std::max(last_read[input.node], sites_[node].made_bytes == 0 ? last_read[node] : node);
    const double bytes = sites_[node].made_bytes / parts(lying({node, 0}));
    changes[node] += bytes;
    changes[last_read[node] + 1] -= bytes;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::ranges::max(changes) / problem_.settings.stage_count;
}

}  // namespace ascus
