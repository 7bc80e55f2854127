#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/primitive.h"

namespace ascus {
class Variable;
}

namespace ascus::io {

struct Item;
using Items = std::vector<Item>;

/// What MindIR threads through the operators that have effects, to order them.
struct Token {
  bool is_for_io = false;
};

/// A function of a model, with any arguments that are bound to it.
struct Callable;

/// Whatever an operator of a model file takes or gives. The last two kinds exist only while a model runs.
struct Item {
  using Kinds = std::variant<std::monostate, Token, bool, Dim, double, std::string, DType, Tensor, Items,
                             std::shared_ptr<Variable>, std::shared_ptr<const Callable>>;

  Item() = default;
  template <class T>
    requires(!std::same_as<T, Item> && !std::integral<T> && std::constructible_from<Kinds, T>)
  Item(T given) : value(std::move(given)) {}
  Item(bool flag) : value(flag) {}
  Item(int number) : value(Dim(number)) {}
  Item(std::int64_t number) : value(Dim(number)) {}
  Item(const Shape& sizes) : value(Items(sizes.begin(), sizes.end())) {}
  Item(const Ints& numbers) : value(Items(numbers.begin(), numbers.end())) {}
  static Item tuple(Inputs tensors) { return Items(tensors.begin(), tensors.end()); }

  template <class T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
  bool is_none() const { return as<std::monostate>() != nullptr; }

  // Each of these converts what stands for its kind, and throws TypeError for anything else.
  Tensor tensor() const;
  Tensors tensors() const;
  Dim size() const;
  std::int64_t integer() const { return size(); }
  /// Of a tuple, a vector, or one number.
  Shape sizes() const;
  Ints integers() const { return sizes(); }
  double real() const;
  bool flag() const;
  const std::string& string() const;
  const Items& items() const;

  Kinds value;
};

using Settings = std::map<std::string, Item, std::less<>>;

Settings settings_of(const Primitive& primitive);

/// The tensors in it, depth first. Numbers become tensors, and other kinds are passed over.
Tensors leaves_of(const Item& item);
/// `item`, with the next of `leaves` for each of its own.
Item with_leaves(const Item& item, Inputs& leaves);

/// The number that both MindIR and ONNX give a type of element.
std::int64_t element_code(DType dtype);
std::optional<DType> dtype_of_element(std::int64_t code);

}  // namespace ascus::io
