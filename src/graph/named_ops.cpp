#include "graph/named_ops.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "ops/assembly.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/neural.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus {
namespace {

constexpr int kAny = -1;

struct NamedOp {
  std::string_view name;
  int operand_count;
  int setting_count;
  Tensor (*apply)(Inputs, const Ints&);
};

template <Tensor (*Function)(const Tensor&)>
constexpr NamedOp unary(std::string_view name) {
  return {name, 1, 0, [](Inputs x, const Ints&) { return Function(x[0]); }};
}

template <Tensor (*Function)(const Tensor&, const Tensor&)>
constexpr NamedOp binary(std::string_view name) {
  return {name, 2, 0, [](Inputs x, const Ints&) { return Function(x[0], x[1]); }};
}

/// As in the IR, the folded axes stay, with size one.
template <Tensor (*Function)(const Tensor&, const Axes&, bool)>
constexpr NamedOp reduction(std::string_view name) {
  return {name, 1, kAny, [](Inputs x, const Ints& axes) { return Function(x[0], axes, true); }};
}

template <Tensor (*Function)(const Tensor&, const Shape&)>
constexpr NamedOp shaping(std::string_view name) {
  return {name, 1, kAny,
          [](Inputs x, const Ints& sizes) { return Function(x[0], Shape(sizes.begin(), sizes.end())); }};
}

constexpr auto kOps = std::to_array<NamedOp>({
    unary<negative>("negative"),
    unary<abs>("abs"),
    unary<sign>("sign"),
    unary<square>("square"),
    unary<reciprocal>("reciprocal"),
    unary<sqrt>("sqrt"),
    unary<rsqrt>("rsqrt"),
    unary<exp>("exp"),
    unary<expm1>("expm1"),
    unary<log>("log"),
    unary<log1p>("log1p"),
    unary<sin>("sin"),
    unary<cos>("cos"),
    unary<tan>("tan"),
    unary<tanh>("tanh"),
    unary<erf>("erf"),
    unary<sigmoid>("sigmoid"),
    unary<relu>("relu"),
    unary<floor>("floor"),
    unary<ceil>("ceil"),
    unary<logical_not>("logical_not"),
    binary<add>("add"),
    binary<subtract>("subtract"),
    binary<multiply>("multiply"),
    binary<divide>("divide"),
    binary<power>("power"),
    binary<maximum>("maximum"),
    binary<minimum>("minimum"),
    binary<equal>("equal"),
    binary<not_equal>("not_equal"),
    binary<less>("less"),
    binary<less_equal>("less_equal"),
    binary<logical_and>("logical_and"),
    binary<logical_or>("logical_or"),
    binary<matmul>("matmul"),
    reduction<sum>("sum"),
    reduction<prod>("prod"),
    reduction<mean>("mean"),
    reduction<amax>("amax"),
    reduction<amin>("amin"),
    shaping<reshape>("reshape"),
    shaping<broadcast_to>("broadcast_to"),
    {"transpose", 1, kAny, [](Inputs x, const Ints& order) { return transpose(x[0], order); }},
    {"concatenate", kAny, 1, [](Inputs x, const Ints& axis) { return concatenate(x, axis[0]); }},
    {"cast_like", 2, 0, [](Inputs x, const Ints&) { return cast(x[0], x[1].dtype()); }},
    {"where", 3, 0, [](Inputs x, const Ints&) { return where(x[0], x[1], x[2]); }},
    {"dense", 3, 0, [](Inputs x, const Ints&) { return dense(x[0], x[1], x[2]); }},
    {"softmax", 1, 1, [](Inputs x, const Ints& axis) { return softmax(x[0], axis[0]); }},
    {"log_softmax", 1, 1, [](Inputs x, const Ints& axis) { return log_softmax(x[0], axis[0]); }},
    {"gelu", 1, 1, [](Inputs x, const Ints& approximate) { return gelu(x[0], approximate[0] != 0); }},
});

}  // namespace

Tensor apply_named(std::string_view name, Inputs operands, const Ints& settings) {
  const auto* const op = std::ranges::find(kOps, name, &NamedOp::name);
  if (op == kOps.end()) throw ValueError("there is no op named '{}'", name);
  const auto check = [&](std::string_view what, int wanted, std::int64_t given) {
    if (wanted != kAny && wanted != given)
      throw ValueError("{} takes {} {}, but got {}", name, wanted, what, given);
  };
  check("operand(s)", op->operand_count, std::ssize(operands));
  check("setting(s)", op->setting_count, std::ssize(settings));
  return op->apply(operands, settings);
}

}  // namespace ascus
