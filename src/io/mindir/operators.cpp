#include "io/mindir/operators.h"

#include "core/error.h"
#include "io/mindir/model.h"
#include "ops/creation.h"

namespace ascus::io::mindir {

const Item& Operands::operator[](std::size_t position) const {
  if (position >= size()) throw ValueError("needs at least {} inputs, but has {}", position + 1, size());
  return inputs_[position];
}

Tensor Operands::optional(std::size_t position) const {
  return position < size() && !inputs_[position].is_none() ? tensor(position) : Tensor();
}

Tensor Operands::beside(std::size_t position, const Tensor& other) const {
  const Item& item = (*this)[position];
  if (const auto* const real = item.as<double>())
    return Tensor::scalar(*real, weak_type(other.dtype(), *real, "an operator"));
  if (const auto* const size = item.as<Dim>())
    return size_as_scalar(*size, weak_type(other.dtype(), std::int64_t{0}, "an operator"));
  return item.tensor();
}

const Item& Operands::attribute(std::string_view name) const {
  const auto found = attributes_.find(name);
  if (found == attributes_.end()) throw ValueError("lacks its '{}'", name);
  return found->second;
}

Item Operands::attribute(std::string_view name, Item otherwise) const {
  if (attributes_.contains(name)) return attribute(name);
  return otherwise;
}

const Item& Operands::setting(std::size_t position, std::string_view name) const {
  return position < size() ? inputs_[position] : attribute(name);
}

Item Operands::setting(std::size_t position, std::string_view name, Item otherwise) const {
  return position < size() ? inputs_[position] : attribute(name, std::move(otherwise));
}

DType dtype_from(const Item& item) {
  const std::optional<DType> dtype =
      item.as<DType>() != nullptr ? *item.as<DType>() : dtype_of_id(item.integer());
  if (!dtype || *dtype == DType::String) throw TypeError("expected a numeric dtype");
  return *dtype;
}

Rule rule_for(std::string_view op) {
  static const Rules all = [] {
    Rules rules = arithmetic_rules();
    rules.merge(array_rules());
    rules.merge(layer_rules());
    return rules;
  }();
  const auto found = all.find(op);
  return found == all.end() ? nullptr : found->second;
}

}  // namespace ascus::io::mindir
