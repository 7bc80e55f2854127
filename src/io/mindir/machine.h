#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/mindir/model.h"
#include "io/mindir/operators.h"
#include "ops/variable.h"

namespace ascus::io::mindir {

/// Applies an operator that has no rule, or throws.
using Fallback = std::function<Item(const Node&, std::span<const Item> inputs)>;

/// Sees each operator before it runs, with no result, and after. It may throw.
using Watcher = std::function<void(const Node&, const Items& inputs, const Item* result)>;

/// Runs a model by applying ops, so that a trace or a tape sees them. Calls use no native stack, since a loop
/// is a recursion.
class Machine {
 public:
  /// Looks every name up. Throws ValueError for one that is missing.
  explicit Machine(std::shared_ptr<const Model> model);

  const Model& model() const { return *model_; }
  bool may_write() const { return writes_weights_; }
  /// `weights` has a variable for each of the model's.
  Item run(const Items& arguments, std::span<const VariablePtr> weights, const Fallback& fallback,
           const Watcher& watcher = nullptr) const;

 private:
  /// What a name stands for.
  struct Place {
    enum Kind : std::uint8_t { kLocal, kConstant, kWeight, kFunction };
    Kind kind;
    std::size_t index;
  };
  struct Step {
    const Node* node;
    std::size_t result;
    std::vector<Place> inputs;
    std::optional<Place> callee;
    Rule rule = nullptr;
    /// Whether nothing is left to do but to return its result.
    bool is_last = false;
    /// The locals that no later step reads.
    std::vector<std::size_t> spent;
  };
  struct Code {
    std::vector<std::size_t> arguments;
    std::vector<Step> steps;
    std::vector<Place> outputs;
    /// The locals of other functions that it reads, or that those which it names do.
    std::vector<std::size_t> captured;
  };
  class Linker;
  class Run;

  std::shared_ptr<const Model> model_;
  std::vector<Code> code_;
  std::vector<const Item*> constants_;
  bool writes_weights_ = false;
};

/// A machine for a model that was read from `path`, which errors name.
std::shared_ptr<Machine> linked(Model model, const std::string& path);

}  // namespace ascus::io::mindir
