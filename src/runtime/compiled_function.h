#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/function_ref.h"
#include "core/lru_cache.h"
#include "graph/call.h"
#include "ops/variable.h"
#include "runtime/compiler.h"

namespace ascus {

/// A captured graph, with the variables that are its hidden inputs and outputs.
class CompiledFunction {
 public:
  /// Runs the long part of a call, which touches no variable: the place to let other threads go on.
  using Launcher = FunctionRef<void(FunctionRef<void()>)>;

  /// The graph's inputs are the arguments, then `state`. Its outputs are the results, then the new
  /// values of the inputs listed in `updated`.
  CompiledFunction(Graph graph, std::vector<VariablePtr> state, std::vector<std::int32_t> updated);

  /// Nothing, and no effect, if an argument or a variable no longer has the captured type.
  std::optional<Tensors> call(Inputs arguments, Launcher launcher);

  const Graph& graph() const { return call_->graph(); }
  /// How many elements all its nodes make: a rough measure of how long a call takes.
  std::int64_t element_traffic() const { return element_traffic_; }
  /// The executable of the latest call that ran on its own, not under a transform; null before that.
  const std::shared_ptr<const Executable>& latest_executable() const { return latest_; }

 private:
  Variable& variable_at(std::int32_t input) const;
  Tensors call_under_transform(Inputs inputs) const;
  void prepare_updates(Tensors& inputs) const;
  std::shared_ptr<const Executable> executable_for(Inputs inputs);

  std::shared_ptr<const Call> call_;
  std::vector<VariablePtr> state_;
  std::vector<std::int32_t> updated_;
  std::int64_t element_traffic_ = 0;
  std::optional<Graph> optimized_;
  std::int64_t optimized_epoch_ = 0;
  LruCache<std::shared_ptr<const Executable>> by_strides_{4};
  std::shared_ptr<const Executable> latest_;
};

}  // namespace ascus
