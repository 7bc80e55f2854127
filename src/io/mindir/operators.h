#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/models/item.h"

// What each of MindSpore's operators computes. A file may say anything, so these go only through the
// functions that check their operands.

namespace ascus::io::mindir {

/// The inputs of one node, less its tokens, and its operator's attributes.
class Operands {
 public:
  Operands(std::span<const Item> inputs, const Settings& attributes)
      : inputs_(inputs), attributes_(attributes) {}

  std::size_t size() const { return inputs_.size(); }
  const Item& operator[](std::size_t position) const;
  Tensor tensor(std::size_t position) const { return (*this)[position].tensor(); }
  /// Absent if it is None, or left out.
  Tensor optional(std::size_t position) const;
  /// A number takes a type that suits `other`.
  Tensor beside(std::size_t position, const Tensor& other) const;

  const Item& attribute(std::string_view name) const;
  Item attribute(std::string_view name, Item otherwise) const;
  /// A setting, which newer files have as an input and older ones as an attribute.
  const Item& setting(std::size_t position, std::string_view name) const;
  Item setting(std::size_t position, std::string_view name, Item otherwise) const;

 private:
  std::span<const Item> inputs_;
  const Settings& attributes_;
};

using Rule = Item (*)(const Operands&);
using Rules = std::map<std::string, Rule, std::less<>>;

/// Null for an operator that is unknown.
Rule rule_for(std::string_view op);

DType dtype_from(const Item& item);

// The families.
Rules arithmetic_rules();
Rules array_rules();
Rules layer_rules();
Rules collective_rules();
/// By the names of our primitives.
const Rules& own_rules();

template <Tensor (*Function)(const Tensor&)>
Item of_one(const Operands& in) {
  return Function(in.tensor(0));
}

template <Tensor (*Function)(const Tensor&, const Tensor&)>
Item of_two(const Operands& in) {
  return Function(in.beside(0, in.tensor(1)), in.beside(1, in.tensor(0)));
}

}  // namespace ascus::io::mindir
