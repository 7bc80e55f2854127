#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/dimensions.h"
#include "runtime/compiled_function.h"

namespace ascus {

/// What a capture yields: one graph for every size that keeps its guards. Kernels are chosen for each
/// concrete size, and the most recent are kept. Where a size depends on values, the graph is cut into
/// segments, each of which ends by computing the size that the next one needs.
class CapturedFunction {
 public:
  /// Where the symbols of `dimensions` come from: first axes of the arguments, then values of the graph.
  struct Symbols {
    Dimensions dimensions;
    std::vector<std::pair<std::size_t, std::size_t>> argument_axes;
    std::size_t observed_count = 0;
  };

  /// As for CompiledFunction, but the graph's last outputs are the observed values.
  CapturedFunction(Graph graph, std::vector<VariablePtr> state, std::vector<std::int32_t> updated,
                   Symbols symbols);

  /// Nothing, and no state written, if a variable no longer has the captured type or a guard fails.
  std::optional<Tensors> call(Inputs arguments, CompiledFunction::Launcher launcher);

  /// The last segment, as it was last run; null before that.
  const std::shared_ptr<CompiledFunction>& latest() const { return latest_; }
  /// Takes the arguments, then what the segment before it passed on, then the state.
  const std::vector<Graph>& segments() const { return segments_; }

  /// The graph as it was captured, before it was cut.
  const Graph& whole() const { return uncut_ ? *uncut_ : segments_[0]; }
  const std::vector<VariablePtr>& state() const { return state_; }
  /// The positions in `state()` of the variables that it writes.
  std::vector<std::size_t> written() const;
  const Symbols& symbols() const { return symbols_; }

 private:
  static constexpr std::size_t kSizesKept = 16;

  /// Null where a guard fails.
  std::shared_ptr<const Call> early_segment(std::size_t segment, const std::vector<std::int64_t>& symbols);
  std::shared_ptr<CompiledFunction> last_segment(const std::vector<std::int64_t>& symbols);

  std::optional<Graph> uncut_;
  std::vector<Graph> segments_;
  std::vector<VariablePtr> state_;
  std::vector<std::int32_t> updated_;
  Symbols symbols_;
  LruCache<std::shared_ptr<const Call>> early_{kSizesKept};
  LruCache<std::shared_ptr<CompiledFunction>> last_{kSizesKept};
  std::shared_ptr<CompiledFunction> latest_;
};

}  // namespace ascus
