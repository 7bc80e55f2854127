#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/primitive.h"
#include "parallel/layout.h"

// What a program tells the planner. A mark is the identity, and no rank's program has one.

namespace ascus {

/// How a user wants one tensor cut: into so many parts along each axis, by whichever ranks suit, or in a
/// layout. With neither, the planner chooses.
struct Wish {
  std::optional<Ints> counts;
  std::optional<Layout> layout;
  /// Whether the ops that read it must take it as it is, rather than have it moved on.
  bool is_binding = false;

  bool is_open() const { return !counts && !layout; }
};

/// The wishes for one call of something that was sharded. Counts are turned into layouts together.
struct Strategy {
  std::string owner;
  std::vector<Wish> wishes;
};

class Mark : public Composite {
 public:
  Attributes attributes() const final { return {{"serial", serial_}}; }
  Staging staging() const final { return Staging::Inline; }
  Saves saves() const final { return Saves::Nothing; }
  Types infer(Inputs inputs) const final { return {inputs[0].type()}; }
  Tensors decompose(Inputs inputs) const final { return {inputs[0]}; }
  std::optional<Division> divide(Inputs inputs, const Types& results) const final;
  Tensors apply_to(const Slices& slices) const final { return {slices.inputs[0]}; }
  Tensors vjp(const Backward& backward) const override;

 private:
  std::int64_t serial_ = static_cast<std::int64_t>(next_serial());
};

/// The operand is to lie as a wish says.
struct Wished final : Mark {
  Wished(std::shared_ptr<const Strategy> all, std::size_t which, bool of_gradient)
      : strategy(std::move(all)), index(which), is_gradient(of_gradient) {}

  std::string_view name() const override { return "shard"; }
  Tensors vjp(const Backward& backward) const override;
  const Wish& wish() const { return strategy->wishes[index]; }

  std::shared_ptr<const Strategy> strategy;
  std::size_t index;
  bool is_gradient;
};

/// The operand's first axis counts samples, as that of an argument does.
struct Samples final : Mark {
  std::string_view name() const override { return "samples"; }
};

/// (gradient, weight): the first is complete, and belongs where the second is.
struct GradientOf final : Mark {
  std::string_view name() const override { return "gradient_of"; }
};

/// Adds a wish to a strategy, and marks `x` with it. Throws ValueError if it does not fit `x` on so many
/// ranks.
Tensor wished(const Tensor& x, const std::shared_ptr<Strategy>& strategy, Wish wish, std::int32_t rank_count);

}  // namespace ascus
