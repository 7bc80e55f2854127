#include "io/models/item.h"

#include <algorithm>
#include <array>

#include "core/element.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/variable.h"
#include "ops/view.h"

namespace ascus::io {
namespace {

/// In the order of DType.
constexpr std::array<std::int64_t, kDTypeCount> kElementCodes{9,  3,  5,  6, 7,  2,  4,  12,
                                                              13, 10, 16, 1, 11, 14, 15, 8};
/// No list of sizes or axes is longer.
constexpr std::int64_t kLongestList = 1 << 16;

[[noreturn]] void reject(const Item& item, std::string_view wanted) {
  constexpr auto kKinds =
      std::to_array<std::string_view>({"None", "a token", "a bool", "an int", "a float", "a str", "a dtype",
                                       "a tensor", "a tuple", "a weight", "a function"});
  throw TypeError("expected {}, but got {}", wanted, kKinds[item.value.index()]);
}

bool is_tensor(const Item& item) { return item.as<Tensor>() != nullptr || item.as<VariablePtr>() != nullptr; }

bool is_leaf(const Item& item) {
  return is_tensor(item) || item.as<Dim>() != nullptr || item.as<double>() != nullptr ||
         item.as<bool>() != nullptr;
}

template <class T>
T only_element(const Tensor& x) {
  require_concrete(x, "a model's operator");
  if (x.size() != 1) throw TypeError("expected one number, but got {}", x.type());
  return visit_numeric(x.dtype(), [&]<class Stored>() { return convert_element<T>(*x.data<Stored>()); });
}

}  // namespace

Tensor Item::tensor() const {
  if (const auto* const x = as<Tensor>()) return *x;
  if (const auto* const weight = as<VariablePtr>()) return (*weight)->read();
  if (const auto* const count = as<Dim>()) return size_as_scalar(*count, DType::Int64);
  if (const auto* const number = as<double>()) return Tensor::scalar(*number, DType::Float32);
  if (const auto* const truth = as<bool>()) return Tensor::scalar(*truth, DType::Bool);
  if (as<Items>() == nullptr) reject(*this, "a tensor");
  return items().empty() ? Tensor::empty({DType::Int64, {0}}) : stack(tensors(), 0);
}

Tensors Item::tensors() const {
  Tensors all;
  for (const Item& item : items()) all.push_back(item.tensor());
  return all;
}

Dim Item::size() const {
  if (const auto* const count = as<Dim>()) return *count;
  if (const auto* const truth = as<bool>()) return static_cast<std::int64_t>(*truth);
  if (const auto* const list = as<Items>(); list != nullptr && list->size() == 1) return list->front().size();
  if (!is_tensor(*this)) reject(*this, "an int");
  return only_element<std::int64_t>(tensor());
}

Shape Item::sizes() const {
  Shape all;
  if (const auto* const list = as<Items>()) {
    for (const Item& item : *list) all.push_back(item.size());
  } else if (is_tensor(*this) && tensor().rank() == 1 && tensor().size() <= kLongestList) {
    require_concrete(tensor(), "a model's operator");
    if (tensor().size() > 0) all = tuple(unstack(tensor(), 0)).sizes();
  } else {
    all.push_back(size());
  }
  return all;
}

double Item::real() const {
  if (const auto* const number = as<double>()) return *number;
  return is_tensor(*this) ? only_element<double>(tensor()) : static_cast<double>(integer());
}

bool Item::flag() const { return real() != 0; }

const std::string& Item::string() const {
  if (as<std::string>() == nullptr) reject(*this, "a str");
  return *as<std::string>();
}

const Items& Item::items() const {
  if (as<Items>() == nullptr) reject(*this, "a tuple");
  return *as<Items>();
}

Settings settings_of(const Primitive& primitive) {
  Settings settings;
  for (const auto& [name, value] : primitive.attributes())
    settings.emplace(name, std::visit([](const auto& held) { return Item(held); }, value));
  return settings;
}

Tensors leaves_of(const Item& item) {
  if (is_leaf(item)) return {item.tensor()};
  Tensors leaves;
  if (const auto* const list = item.as<Items>()) {
    for (const Item& part : *list) leaves.append(leaves_of(part));
  }
  return leaves;
}

Item with_leaves(const Item& item, Inputs& leaves) {
  if (is_leaf(item)) return std::exchange(leaves, leaves.subspan(1)).front();
  if (item.as<Items>() == nullptr) return item;
  Items parts;
  for (const Item& part : item.items()) parts.push_back(with_leaves(part, leaves));
  return parts;
}

std::int64_t element_code(DType dtype) { return kElementCodes.at(static_cast<std::size_t>(dtype)); }

std::optional<DType> dtype_of_element(std::int64_t code) {
  const auto* const found = std::ranges::find(kElementCodes, code);
  if (found == kElementCodes.end()) return std::nullopt;
  return static_cast<DType>(found - kElementCodes.begin());
}

}  // namespace ascus::io
