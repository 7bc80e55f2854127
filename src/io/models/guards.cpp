#include "io/models/guards.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace ascus::io {
namespace {

using Op = Dim::Op;
using Probe = std::vector<std::int64_t>;

constexpr auto kLikelySizes = std::to_array<std::int64_t>({1, 2, 3, 4, 5, 7, 8, 64, 1000, 30011});
/// Steps from the example that keep a size divisible by what it may need to be.
constexpr auto kSteps = std::to_array<std::int64_t>({1, -1, 2, -2, 3, 8, -8, 32, -32, 64});

bool only_missed_a_shortcut(const Dimensions& dimensions, Dim guard) {
  const auto& [op, a, b, is_guarded] = dimensions.expression(guard);
  const auto is_remainder = [&](Dim size) {
    return size.is_symbolic() && dimensions.expression(size).op == Op::Remainder;
  };
  return op == Op::Equal && dimensions.example()(guard) == 0 && !is_remainder(a) && !is_remainder(b);
}

bool holds(const Dimensions& dimensions, const Sizes& sizes, Dim guard) {
  return sizes(guard) == dimensions.example()(guard);
}

/// The example with this symbol changed: alone, and with those that may have to equal it.
std::array<Probe, 2> varied(const Probe& example, std::size_t symbol, std::int64_t size) {
  std::array probes{example, example};
  probes[0][symbol] = size;
  std::ranges::replace(probes[1], example[symbol], size);
  return probes;
}

bool can_vary(const Dimensions& dimensions, const std::vector<Dim>& guards, const Probe& example,
              std::size_t symbol) {
  std::vector<std::int64_t> others{2 * example[symbol], example[symbol] / 2};
  for (const std::int64_t step : kSteps) others.push_back(example[symbol] + step);
  for (const std::int64_t size : others) {
    if (size < 1 || size == example[symbol]) continue;
    for (const Probe& probe : varied(example, symbol, size)) {
      const Sizes sizes = dimensions.evaluate(probe);
      if (std::ranges::all_of(guards, [&](Dim guard) { return holds(dimensions, sizes, guard); }))
        return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Dim> guards_to_check(const CapturedFunction::Symbols& symbols) {
  const Dimensions& dimensions = symbols.dimensions;
  const Probe example = dimensions.example_symbols();
  std::vector<Dim> guards = dimensions.guards();
  std::erase_if(guards, [&](Dim guard) { return only_missed_a_shortcut(dimensions, guard); });
  std::vector<Sizes> likely;
  for (std::size_t symbol = 0; symbol < example.size(); ++symbol) {
    if (!can_vary(dimensions, guards, example, symbol)) {
      if (symbol >= symbols.argument_axes.size())
        throw ValueError("a size that depends on the model's values is used as a fixed number");
      const auto [argument, axis] = symbols.argument_axes[symbol];
      throw ValueError("axis {} of input {} cannot be dynamic: the model uses its size as a fixed number",
                       axis, argument);
    }
    for (const std::int64_t size : kLikelySizes) {
      for (const Probe& probe : varied(example, symbol, size)) likely.push_back(dimensions.evaluate(probe));
    }
  }
  std::erase_if(guards, [&](Dim guard) {
    return std::ranges::all_of(likely, [&](const Sizes& sizes) { return holds(dimensions, sizes, guard); });
  });
  return guards;
}

}  // namespace ascus::io
