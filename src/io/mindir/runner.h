#pragma once

#include <memory>
#include <vector>

#include "core/lru_cache.h"
#include "io/mindir/machine.h"

namespace ascus::io::mindir {

/// Runs a model compiled, for each kind of input that it meets. One whose course depends on its values runs
/// an op at a time. Like any compiled function, it is for one thread at once.
class Runner {
 public:
  /// Unless the model writes them, the weights are compiled in as constants, and again whenever they change.
  Runner(std::shared_ptr<const Machine> machine, std::vector<VariablePtr> weights,
         Fallback fallback = nullptr);

  /// Throws for a tensor whose dtype or rank is not what the model declares.
  Item run(const Items& arguments, CompiledFunction::Launcher launcher);

  /// Runs an op at a time, and shows each to `watcher`.
  Item watch(const Items& arguments, const Watcher& watcher);

  /// The types of the results' tensors; nothing where only running would tell.
  std::optional<Types> result_types(Inputs examples);

  /// The model traced with symbols for the sizes that it leaves open.
  Program program() const;

 private:
  struct Compiled {
    std::shared_ptr<CapturedFunction> function;
    Item nesting;
  };
  static constexpr std::size_t kSignaturesKept = 16;

  void check(const Items& arguments) const;
  /// Variables of their own for the weights' present values.
  std::vector<VariablePtr> stand_ins() const;
  /// Without a function if the model needs a tensor's value.
  Compiled capture(Inputs examples, const std::vector<Axes>& dynamic_axes,
                   std::span<const VariablePtr> weights) const;
  Compiled compile(Inputs arguments);
  Compiled compiled_for(Inputs arguments);

  std::shared_ptr<const Machine> machine_;
  std::vector<VariablePtr> weights_;
  Fallback fallback_;
  LruCache<Compiled> compiled_{kSignaturesKept};
  /// Tells the weights' values that are compiled in from any others.
  Signature weights_key_;
  bool has_constant_weights_ = true;
};

/// Sizes to try for axis `axis` of an input, when none is given. Small ones are special too often, and images
/// must survive their strides.
std::int64_t example_size(std::int64_t axis, int attempt);
inline constexpr int kExampleAttempts = 4;

}  // namespace ascus::io::mindir
