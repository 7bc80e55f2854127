#include "transforms/recipes.h"

#include <algorithm>

#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/elementwise_family.h"
#include "ops/normalization.h"

namespace ascus {
namespace {

/// Below this, the time of more passes over the data is worth more than the memory. Most values are saved by
/// two ops.
constexpr std::int64_t kLargeTape = std::int64_t{512} << 20;
constexpr std::int64_t kSmallestDropped = 256 << 10;
/// Enough to rectify the sum of two BatchNorms.
constexpr int kBudget = 4;

/// 0 for a tensor that is not worth a thought.
std::int64_t weight_of(const Tensor& x) {
  const std::int64_t bytes = x.is_concrete() ? byte_count(x.type()) : 0;
  return bytes >= kSmallestDropped ? bytes : 0;
}

/// What NumPy shares could change before the backward pass.
bool is_free_to_keep(const Tensor& x) { return weight_of(x) == 0 && x.storage()->stamp().has_value(); }

int cost_to_repeat(const Primitive& primitive) {
  if (const auto* const op = dynamic_cast<const Elementwise*>(&primitive)) return std::max(op->cost(), 1);
  return is_batch_norm(primitive) ? 1 : kBudget + 1;
}

}  // namespace

/// Some recipes as one function, so that they fuse. Each step replaces its operands on a stack.
struct Recipes::Program {
  struct Step {
    PrimitivePtr primitive;  ///< Null to push the next source.
    std::int64_t operand_count = 0;
  };

  Attributes attributes() const {
    Attributes all;
    for (const Step& step : steps) {
      all.push_back({"step", std::string(step.primitive ? step.primitive->name() : "source")});
      all.push_back({"operands", step.operand_count});
      if (step.primitive) all.append(step.primitive->attributes());
    }
    return all;
  }

  Tensors operator()(Inputs sources) const {
    Tensors stack;
    std::size_t next = 0;
    for (const Step& step : steps) {
      Tensor result = step.primitive ? ascus::bind(*step.primitive, Inputs(stack).last(step.operand_count))[0]
                                     : sources[next++];
      stack.resize(stack.size() - step.operand_count);
      stack.push_back(std::move(result));
    }
    return stack;
  }

  std::vector<Step> steps;
};

void Recipes::note(const Primitive& primitive, Inputs operands, const Tensor& result, bool saves_operands) {
  if (weight_of(result) == 0 || !std::ranges::all_of(operands, &Tensor::is_concrete)) return;
  Recipe recipe{
      .cost = cost_to_repeat(primitive), .source = current_source(), .stamp = result.storage()->stamp()};
  for (const Tensor& operand : operands) {
    const Recipe* const known = recipe_for(operand);
    if (known != nullptr) recipe.cost += known->cost;
    if (recipe.cost > kBudget || (known == nullptr && !saves_operands && !is_free_to_keep(operand))) return;
    recipe.operands.push_back(known == nullptr ? operand.frozen() : Tensor());
    recipe.operand_ids.push_back(operand.id());
  }
  recipe.primitive = primitive.shared_from_this();
  recipe.source.direction = Direction::Again;
  recipes_.try_emplace(result.id(), std::move(recipe));
}

Tensor Recipes::save(const Tensor& value) {
  const std::int64_t bytes = weight_of(value);
  if (bytes == 0) return value.frozen();
  const bool was_large = is_large();
  saved_bytes_ += bytes;
  if (is_large() && !was_large) {
    for (auto& entry : recipes_) entry.second.value = {};
  }
  Recipe* const recipe = recipe_for(value);
  if (recipe == nullptr) return value.frozen();
  if (!std::exchange(recipe->is_saved, true) && !is_large()) recipe->value = value.frozen();
  return Tensor::placeholder(value.type());
}

Tensor Recipes::restore(const Tensor& saved, std::uint64_t id) {
  const auto known = recipes_.find(id);
  return !saved.is_concrete() && known != recipes_.end() ? value_of(known->second) : saved;
}

void Recipes::pass(std::uint64_t id, bool is_final) {
  if (is_final) {
    recipes_.erase(id);
  } else if (const auto known = recipes_.find(id); known != recipes_.end() && is_large()) {
    known->second.value = {};
  }
}

bool Recipes::is_large() const { return saved_bytes_ >= kLargeTape; }

Recipes::Recipe* Recipes::recipe_for(const Tensor& value) {
  const auto known = recipes_.find(value.id());
  if (known == recipes_.end()) return nullptr;
  const std::optional<std::uint64_t> stamp = value.storage()->stamp();
  return stamp && stamp == known->second.stamp ? &known->second : nullptr;
}

/// Recursion is bounded by the budget.
void Recipes::spell_out(const Recipe& recipe, Program& program, Tensors& sources) const {
  for (std::size_t i = 0; i < recipe.operands.size(); ++i) {
    const Recipe* const inner = recipe.operands[i] ? nullptr : &recipes_.at(recipe.operand_ids[i]);
    if (inner != nullptr && !inner->value) {
      spell_out(*inner, program, sources);
    } else {
      sources.push_back(inner != nullptr ? inner->value : recipe.operands[i]);
      program.steps.emplace_back();
    }
  }
  program.steps.push_back({recipe.primitive, std::ssize(recipe.operands)});
}

Tensor Recipes::value_of(Recipe& recipe) {
  if (recipe.value) return recipe.value;
  Program program;
  Tensors sources;
  spell_out(recipe, program, sources);
  const Crediting credit(recipe.source);
  Tensor value = composite("again", program.attributes(), sources, program)[0];
  // One that a trace made must not outlive it.
  if (value.is_concrete()) recipe.value = value;
  return value;
}

}  // namespace ascus
