#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "parallel/problem.h"

namespace ascus {

/// Four bits for each cut of the mesh. A site's say which factor it cuts, and a value's which axis.
class Choice {
 public:
  using Label = std::uint8_t;
  static constexpr Label kNone = 0;
  static constexpr Label kPartial = 15;
  static Label label_of(std::int64_t factor) { return static_cast<Label>(factor + 1); }
  static bool is_factor(Label label) { return label != kNone && label != kPartial; }

  Choice() = default;
  explicit Choice(std::uint64_t all) : bits(all) {}
  Label operator[](std::size_t cut) const { return bits >> (4 * cut) & 15; }
  Choice with(std::size_t cut, Label label) const {
    return Choice((bits & ~(std::uint64_t{15} << (4 * cut))) | std::uint64_t{label} << (4 * cut));
  }
  bool operator==(const Choice&) const = default;

  std::uint64_t bits = 0;
};

/// The cost model: what a step costs one rank, counted in bytes received, for a choice at every site.
/// Changing one choice takes time in proportion to that site's operands, whatever the size of the graph.
class Costs {
 public:
  /// At first nothing is cut.
  explicit Costs(const Problem& problem);

  double total() const { return total_; }
  Choice choice(std::int32_t node) const { return sites_[node].choice; }
  void choose(std::int32_t node, Choice choice);
  /// Of a value, as its producer leaves it.
  Choice lying(Value value) const { return values_[value].lying; }
  /// A layout in the mesh's terms. Cuts from outside the mesh are left out.
  Choice encode(const Layout& layout) const;
  double work(std::int32_t node) const { return sites_[node].work; }

  /// Sets what keeping one byte costs.
  void price_memory(double price);
  /// The most that a rank holds at any time.
  double peak_bytes() const;

 private:
  /// From a site's label to that of one of its operands or results.
  using Table = std::array<Choice::Label, 16>;

  struct SiteCost {
    Choice choice;
    std::vector<Table> operands;
    std::vector<Table> results;
    double work = 0;
    double made_bytes = 0;
  };

  struct ValueCost {
    Choice lying;
    SmallVector<std::pair<Choice, std::int32_t>, 2> wanted;  ///< With the number of readers.
    double bytes = 0;
    double cost = 0;
  };

  Choice translate(Choice choice, const Table& table) const;
  double parts(Choice choice) const;
  double site_cost(const SiteCost& site) const {
    return (site.work + memory_price_ * site.made_bytes) / parts(site.choice);
  }
  double share_moved(Choice from, Choice to) const;
  void want(Value value, Choice layout, std::int32_t readers);
  void reprice(ValueCost& value);

  const Problem& problem_;
  std::vector<SiteCost> sites_;
  ValueMap<ValueCost> values_;
  double memory_price_ = 0;
  double total_ = 0;
};

}  // namespace ascus
