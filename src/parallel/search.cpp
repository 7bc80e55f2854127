#include "parallel/search.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/error.h"
#include "core/interrupt.h"
#include "ops/elementwise_family.h"

namespace ascus {
namespace {

using Label = Choice::Label;

constexpr int kMostRounds = 4;
constexpr double kFirstMemoryPrice = 1.0 / 16;
constexpr double kLastMemoryPrice = 4096;
/// Less than this is rounding.
constexpr double kLeastGain = 1e-9;

/// Whether a site can cut a factor along one more cut of the mesh.
bool divides(const Problem& problem, std::int32_t node, Choice choice, Label label) {
  const PlanSite& site = problem.sites[node];
  if (!Choice::is_factor(label)) return label == Choice::kNone || site.division.is_additive;
  std::int64_t parts = 1;
  for (std::size_t cut = 0; cut < problem.mesh.size(); ++cut)
    parts *= choice[cut] == label ? problem.mesh[cut].size : 1;
  return label <= site.sizes.size() && site.sizes[label - 1] > 0 && site.sizes[label - 1] % parts == 0;
}

class Searcher {
 public:
  explicit Searcher(const Problem& problem)
      : problem_(problem), costs_(problem), limits_(problem.sites.size()) {
    for (std::int32_t node = 0; node < problem.node_count(); ++node) {
      if (const std::optional<std::int32_t> weight = problem.weight_of(node))
        limits_[*weight].followers.push_back(node);
    }
    keep_wishes();
    gather_colours();
  }

  std::vector<Choice> run() && {
    for (std::size_t cut = 0; cut < problem_.mesh.size(); ++cut) {
      paint(as_they_are(cut), cut);
      if (problem_.settings.search == Search::Everything) {
        improve(cut);
        continue;
      }
      for (const Colour& colour : colours_) {
        if (colour.is_of_samples) paint(colour.members, cut);
      }
    }
    if (problem_.settings.search == Search::Wishes) keep_the_rest_data_parallel();
    settle();
    const auto limit = static_cast<double>(problem_.settings.memory_bytes);
    for (double price = kFirstMemoryPrice; problem_.settings.search == Search::Everything &&
                                           price <= kLastMemoryPrice && costs_.peak_bytes() > limit;
         price *= 4) {
      costs_.price_memory(price);
      settle();
    }
    std::vector<Choice> choices;
    choices.reserve(limits_.size());
    for (std::int32_t node = 0; node < problem_.node_count(); ++node) choices.push_back(costs_.choice(node));
    return choices;
  }

 private:
  struct Limits {
    std::uint32_t pinned_cuts = 0;
    std::uint32_t barred_labels = 0;
    bool is_bound = false;  ///< Whether a binding wish reaches it.
    /// The marks of a weight's gradients, which lie as it does.
    std::vector<std::int32_t> followers;
  };

  using Members = std::vector<std::pair<std::int32_t, Label>>;

  struct Colour {
    Members members;
    std::int32_t root = 0;
    double work = 0;
    bool is_of_samples = false;
    bool is_wished = false;
  };

  void keep_wishes() {
    std::vector<bool> binds(limits_.size());
    for (std::int32_t node = 0; node < problem_.node_count(); ++node) {
      const PlanSite& site = problem_.sites[node];
      const Node& source = problem_.graph.nodes[node];
      if (site.fixed || problem_.weight_of(node)) {
        if (site.fixed) choose(node, costs_.encode(*site.fixed));
        limits_[node].pinned_cuts = ~0U;
        const auto* const mark = source.as<Wished>();
        binds[node] = mark != nullptr && mark->wish().is_binding;
        continue;
      }
      for (std::size_t i = 0; i < std::min(source.inputs.size(), problem_.sites[node].operands.size()); ++i) {
        if (binds[source.inputs[i].node]) take_as_it_is(node, i);
      }
      binds[node] = limits_[node].is_bound && (source.as<View>() != nullptr || source.as<Cast>() != nullptr);
    }
  }

  void take_as_it_is(std::int32_t node, std::size_t operand) {
    const Ints& factors = problem_.sites[node].division.operands[operand];
    const Choice lying = costs_.lying(problem_.sites[node].operands[operand]);
    Limits& limits = limits_[node];
    for (std::size_t cut = 0; cut < problem_.mesh.size(); ++cut) {
      if (!Choice::is_factor(lying[cut]) || (limits.pinned_cuts >> cut & 1) != 0) continue;
      const Label label = Choice::label_of(factors[lying[cut] - 1]);
      const Choice wanted = costs_.choice(node).with(cut, label);
      if (label == Choice::kNone || !divides(problem_, node, wanted, label)) continue;
      choose(node, wanted);
      limits.pinned_cuts |= 1U << cut;
    }
    for (const std::int64_t factor : factors)
      limits.barred_labels |= factor == Division::kWhole ? 0 : 1U << Choice::label_of(factor);
    limits.is_bound = true;
  }

  void gather_colours() {
    std::map<std::int32_t, Colour> found;
    for (std::int32_t node = 0; node < problem_.node_count(); ++node) {
      const PlanSite& site = problem_.sites[node];
      const Node& source = problem_.graph.nodes[node];
      const bool has_samples = (source.is_input() && site.state < 0) || source.as<Samples>() != nullptr;
      for (std::int32_t factor = 0; factor < std::ssize(site.sizes); ++factor) {
        if (site.sizes[factor] < 2) continue;
        Colour& colour = found[problem_.colours[site.first_factor + factor]];
        colour.is_of_samples |= has_samples && factor == 0;
        colour.is_wished |= site.fixed && !site.fixed->axes[factor].empty();
        if (!colour.members.empty() && colour.members.back().first == node) continue;
        colour.members.emplace_back(node, Choice::label_of(factor));
        colour.work += costs_.work(node);
      }
    }
    for (auto& [root, colour] : found) {
      colour.root = root;
      add_regions(colour.members);
      if (problem_.settings.search == Search::Everything || colour.is_of_samples || colour.is_wished)
        colours_.push_back(std::move(colour));
    }
    std::ranges::sort(colours_, std::greater(), [](const Colour& colour) {
      return std::tuple(colour.is_of_samples, colour.work, -colour.root);
    });
  }

  /// Cuts a colour where it passes through a product or a wish. Each piece can change alone, or be left
  /// whole.
  void add_regions(const Members& members) {
    const auto is_light = [&](std::int32_t node) {
      return problem_.sites[node].division.flops == 0 && limits_[node].pinned_cuts != ~0U &&
             problem_.sites[node].state < 0;
    };
    DisjointSets joined(members.size());
    for (std::int32_t i = 0; i < std::ssize(members); ++i) {
      for (const Value operand : problem_.sites[members[i].first].operands) {
        const auto found = std::ranges::lower_bound(members, operand.node, {}, &Members::value_type::first);
        if (found != members.end() && found->first == operand.node && is_light(operand.node) &&
            is_light(members[i].first))
          joined.merge(i, static_cast<std::int32_t>(found - members.begin()));
      }
    }
    std::map<std::int32_t, Members> pieces;
    for (std::int32_t i = 0; i < std::ssize(members); ++i) pieces[joined.find(i)].push_back(members[i]);
    for (auto& [root, piece] : pieces) {
      if (piece.size() < 2) continue;
      regions_.push_back(piece);
      for (auto& [node, label] : piece) label = Choice::kNone;
      regions_.push_back(std::move(piece));
    }
  }

  void keep_the_rest_data_parallel() {
    for (std::int32_t node = 0; node < problem_.node_count(); ++node) {
      const PlanSite& site = problem_.sites[node];
      if (site.division.flops > 0 && !limits_[node].is_bound) limits_[node].pinned_cuts = ~0U;
    }
  }

  /// Painting these only lets the partial sums that wishes have made go on.
  Members as_they_are(std::size_t cut) const {
    Members all;
    for (std::int32_t node = 0; node < problem_.node_count(); ++node)
      all.emplace_back(node, costs_.choice(node)[cut]);
    return all;
  }

  void settle() {
    for (int round = 0; round < kMostRounds; ++round) {
      const double before = costs_.total();
      for (std::size_t cut = 0; cut < problem_.mesh.size(); ++cut) improve(cut);
      if (costs_.total() >= before * (1 - 1e-4)) return;
    }
  }

  void improve(std::size_t cut) {
    check_interrupt();
    for (const Colour& colour : colours_) attempt(colour.members, cut);
    for (const Members& region : regions_) attempt(region, cut);
    for (std::int32_t node = 0; node < problem_.node_count(); ++node) {
      // Unless everything is searched, a variable is cut only together with a colour that someone wished for.
      if (problem_.sites[node].state >= 0 && problem_.settings.search != Search::Everything) continue;
      for (std::size_t label = Choice::kNone; label <= problem_.sites[node].sizes.size(); ++label) {
        const std::pair member(node, static_cast<Label>(label));
        if (may_take(node, cut, member.second)) attempt({&member, 1}, cut);
      }
    }
  }

  void attempt(std::span<const Members::value_type> members, std::size_t cut) {
    const double before = costs_.total();
    undo_.clear();
    paint(members, cut);
    if (costs_.total() < before * (1 - kLeastGain)) return;
    for (; !undo_.empty(); undo_.pop_back()) costs_.choose(undo_.back().first, undo_.back().second);
  }

  void paint(std::span<const Members::value_type> members, std::size_t cut) {
    std::set<std::int32_t> reached;
    const auto relabel = [&](std::int32_t node, Label label) {
      if (!may_take(node, cut, label)) return;
      const bool was_partial = is_partial({node, 0}, cut);
      choose(node, costs_.choice(node).with(cut, label));
      if (was_partial != is_partial({node, 0}, cut))
        reached.insert(problem_.readers[node].begin(), problem_.readers[node].end());
    };
    for (const auto& [node, label] : members) relabel(node, label);
    for (const auto& [node, label] : members) {
      if (members.size() > 1 && passes_partial_sums(node, cut)) reached.insert(node);
    }
    // Partial sums are best added up before the ranks add up theirs.
    while (!reached.empty()) {
      const std::int32_t node = reached.extract(reached.begin()).value();
      if (passes_partial_sums(node, cut)) {
        relabel(node, Choice::kPartial);
      } else if (costs_.choice(node)[cut] == Choice::kPartial) {
        relabel(node, Choice::kNone);
      }
    }
  }

  bool is_partial(Value value, std::size_t cut) const { return costs_.lying(value)[cut] == Choice::kPartial; }

  bool passes_partial_sums(std::int32_t node, std::size_t cut) const {
    const PlanSite& site = problem_.sites[node];
    const auto is_constant = [&](Value operand) {
      return static_cast<bool>(problem_.graph.producer(operand).constant);
    };
    const auto is_own_term = [&](Value operand) {
      return is_partial(operand, cut) &&
             problem_.readers[operand.node].size() <= problem_.graph.producer(operand).types.size();
    };
    return site.division.is_additive && !std::ranges::all_of(site.operands, is_constant) &&
           std::ranges::all_of(site.operands,
                               [&](Value operand) { return is_constant(operand) || is_own_term(operand); });
  }

  bool may_take(std::int32_t node, std::size_t cut, Label label) const {
    const Limits& limits = limits_[node];
    const Choice now = costs_.choice(node);
    return now[cut] != label && (limits.pinned_cuts >> cut & 1) == 0 &&
           (limits.barred_labels >> label & 1) == 0 && divides(problem_, node, now.with(cut, label), label);
  }

  void choose(std::int32_t node, Choice choice) {
    const auto apply = [&](std::int32_t changed) {
      undo_.emplace_back(changed, costs_.choice(changed));
      costs_.choose(changed, choice);
    };
    apply(node);
    std::ranges::for_each(limits_[node].followers, apply);
  }

  const Problem& problem_;
  Costs costs_;
  std::vector<Limits> limits_;
  std::vector<Colour> colours_;
  std::vector<Members> regions_;
  std::vector<std::pair<std::int32_t, Choice>> undo_;
};

}  // namespace

std::vector<Choice> search(const Problem& problem) { return Searcher(problem).run(); }

std::vector<Share> shares_of(const Problem& problem, const std::vector<Choice>& choices) {
  const auto refuse = [] {
    return ValueError("the operator strategy file was saved for another network or job");
  };
  if (choices.size() != problem.sites.size()) throw refuse();
  std::vector<Share> shares;
  for (std::int32_t node = 0; node < problem.node_count(); ++node) {
    const PlanSite& site = problem.sites[node];
    Share& share = shares.emplace_back();
    if (const std::optional<std::int32_t> weight = problem.weight_of(node)) {
      share = shares[*weight];
    } else if (site.fixed) {
      share.factors = site.fixed->axes;
    } else {
      share.factors.resize(site.sizes.size());
      for (std::size_t cut = 0; cut < problem.mesh.size(); ++cut) {
        const Label label = choices[node][cut];
        if (!divides(problem, node, choices[node], label)) throw refuse();
        if (label != Choice::kNone)
          (label == Choice::kPartial ? share.partial : share.factors[label - 1]).push_back(problem.mesh[cut]);
      }
    }
  }
  return shares;
}

}  // namespace ascus
