#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "core/shape.h"

namespace ascus {

/// The value of each symbolic size in one call.
class Sizes {
 public:
  Dim operator()(Dim size) const;
  Shape operator()(Shape shape) const;
  Type operator()(const Type& type) const { return {type.dtype, (*this)(type.shape)}; }

 private:
  friend class Dimensions;
  std::vector<std::int64_t> values_;
};

/// The symbolic sizes of one trace, and what the trace has taken for granted about them: its guards.
/// The traced graph is right for any sizes that keep the guards, and for no others.
class Dimensions {
 public:
  /// While one lives, this thread's symbolic sizes are those of `dimensions`.
  class Scope {
   public:
    explicit Scope(Dimensions& dimensions);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Dimensions* previous_;
  };

  /// For a symbol, `a` is its number.
  struct Expression {
    Dim::Op op;
    Dim a;
    Dim b;
    bool is_guarded = false;  ///< Must have the value that it has in the example.
  };

  Dimensions();

  /// A size that is not negative, and otherwise unknown.
  Dim symbol(std::int64_t example);
  std::size_t symbol_count() const { return symbol_count_; }

  /// The sizes that follow from the first symbols' values; nothing if those break a guard.
  std::optional<Sizes> solve(std::span<const std::int64_t> symbols) const;
  /// The same, whatever the guards say.
  Sizes evaluate(std::span<const std::int64_t> symbols) const;
  const Sizes& example() const { return example_; }
  std::vector<std::int64_t> example_symbols() const;

  const Expression& expression(Dim symbolic) const;
  /// The expressions that are guarded, in the order in which they were made.
  std::vector<Dim> guards() const;

  /// Whether `size` can be used on this thread now: it is a number, or its trace is still running.
  static bool is_usable(Dim size);
  /// The value of a usable size in the example. It sets no guard, so no result may depend on it.
  static std::int64_t example_of(Dim size);

 private:
  friend class Dim;

  static Dimensions& owner_of(Dim size);
  Dim add(const Expression& expression, std::int64_t example);
  Dim apply(Dim::Op op, Dim a, Dim b);

  std::int64_t tag_;
  std::size_t symbol_count_ = 0;
  std::vector<Expression> expressions_;
  Sizes example_;
  std::map<std::tuple<Dim::Op, std::int64_t, std::int64_t>, Dim> known_;
};

}  // namespace ascus
