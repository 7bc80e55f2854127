#include "core/dimensions.h"

#include <atomic>
#include <limits>
#include <utility>

#include "core/error.h"

namespace ascus {
namespace {

using Op = Dim::Op;

thread_local Dimensions* current = nullptr;

// A symbolic Dim's low half is the number of its expression, and its high half tells whose that is.
constexpr std::int64_t kIndexMask = 0xFFFFFFFF;
constexpr std::int64_t kTagCount = std::int64_t{1} << 30;

std::size_t index_of(Dim size) { return size.bits() & kIndexMask; }

std::int64_t next_tag() {
  static std::atomic<std::int64_t> count{0};
  return std::numeric_limits<std::int64_t>::min() + ((count++ % kTagCount) << 32);
}

bool is(Dim size, std::int64_t number) { return size.bits() == number; }

/// The result, where it is plain without a new expression.
std::optional<Dim> simplified(Op op, Dim a, Dim b) {
  const bool same = a.bits() == b.bits();
  const bool adds = op == Op::Add || op == Op::Subtract;
  const bool scales = op == Op::Multiply || op == Op::Divide;
  if ((adds && is(b, 0)) || (scales && is(b, 1))) return a;
  if ((op == Op::Add && is(a, 0)) || (op == Op::Multiply && is(a, 1))) return b;
  if (op == Op::Multiply && (is(a, 0) || is(b, 0))) return 0;
  if (same && (op == Op::Subtract || op == Op::Less)) return 0;
  if (same && op == Op::Equal) return 1;
  return std::nullopt;
}

}  // namespace

Dim Sizes::operator()(Dim size) const { return size.is_symbolic() ? Dim(values_.at(index_of(size))) : size; }

Shape Sizes::operator()(Shape shape) const {
  for (Dim& size : shape) size = (*this)(size);
  return shape;
}

Dimensions::Scope::Scope(Dimensions& dimensions) : previous_(std::exchange(current, &dimensions)) {}
Dimensions::Scope::~Scope() { current = previous_; }

Dimensions::Dimensions() : tag_(next_tag()) {}

Dim Dimensions::symbol(std::int64_t example) {
  return add({Op::Symbol, static_cast<std::int64_t>(symbol_count_++), 0}, example);
}

Sizes Dimensions::evaluate(std::span<const std::int64_t> symbols) const {
  Sizes sizes;
  for (const auto& [op, a, b, is_guarded] : expressions_) {
    if (op == Op::Symbol && std::cmp_greater_equal(a.bits(), symbols.size())) break;
    sizes.values_.push_back(op == Op::Symbol ? symbols[a.bits()] : Dim::compute(op, sizes(a), sizes(b)));
  }
  return sizes;
}

std::optional<Sizes> Dimensions::solve(std::span<const std::int64_t> symbols) const {
  Sizes sizes = evaluate(symbols);
  for (std::size_t i = 0; i < sizes.values_.size(); ++i) {
    if (expressions_[i].is_guarded && sizes.values_[i] != example_.values_[i]) return std::nullopt;
  }
  return sizes;
}

std::vector<std::int64_t> Dimensions::example_symbols() const {
  std::vector<std::int64_t> symbols;
  for (std::size_t i = 0; i < expressions_.size(); ++i) {
    if (expressions_[i].op == Op::Symbol) symbols.push_back(example_.values_[i]);
  }
  return symbols;
}

const Dimensions::Expression& Dimensions::expression(Dim symbolic) const {
  return expressions_.at(index_of(symbolic));
}

std::vector<Dim> Dimensions::guards() const {
  std::vector<Dim> found;
  for (std::int64_t i = 0; i < std::ssize(expressions_); ++i) {
    if (expressions_[i].is_guarded) found.emplace_back().bits_ = tag_ + i;
  }
  return found;
}

bool Dimensions::is_usable(Dim size) {
  return !size.is_symbolic() || (current != nullptr && (size.bits() & ~kIndexMask) == current->tag_);
}

std::int64_t Dimensions::example_of(Dim size) {
  return size.is_symbolic() ? owner_of(size).example_(size) : size;
}

Dimensions& Dimensions::owner_of(Dim size) {
  if (!is_usable(size)) throw RuntimeError("a dynamic size has no value outside its compiled function");
  return *current;
}

Dim Dimensions::add(const Expression& expression, std::int64_t example) {
  Dim size;
  size.bits_ = tag_ + std::ssize(expressions_);
  expressions_.push_back(expression);
  example_.values_.push_back(example);
  return size;
}

Dim Dimensions::apply(Op op, Dim a, Dim b) {
  if (const std::optional<Dim> plain = simplified(op, a, b)) return *plain;
  const auto [entry, is_new] = known_.try_emplace({op, a.bits(), b.bits()});
  if (is_new) entry->second = add({op, a, b}, Dim::compute(op, example_of(a), example_of(b)));
  return entry->second;
}

Dim Dim::apply_symbolic(Op op, Dim a, Dim b) {
  return Dimensions::owner_of(a.is_symbolic() ? a : b).apply(op, a, b);
}

std::int64_t Dim::specialize() const {
  Dimensions::owner_of(*this).expressions_[index_of(*this)].is_guarded = true;
  return Dimensions::example_of(*this);
}

template <std::same_as<Dim> D>
std::string to_string(D size) {
  if (!size.is_symbolic()) return std::to_string(size.bits());
  if (!Dimensions::is_usable(size)) return text("s{}", index_of(size));
  return text("s{}={}", index_of(size), Dimensions::example_of(size));
}

template std::string to_string(Dim);

}  // namespace ascus
