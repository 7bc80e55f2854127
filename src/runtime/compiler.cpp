#include "runtime/compiler.h"

#include "core/debug.h"
#include "core/error.h"
#include "graph/custom_passes.h"
#include "graph/printer.h"
#include "graph/simplify.h"
#include "graph/verifier.h"
#include "kernel/banding.h"
#include "kernel/chaining.h"
#include "kernel/epilogue.h"
#include "kernel/finishing.h"
#include "kernel/fusion.h"
#include "kernel/joint_update.h"
#include "kernel/rematerialize.h"
#include "runtime/early_updates.h"
#include "runtime/placement.h"

namespace ascus {

Graph optimize(const Graph& graph, const PassObserver& observer) {
  const auto report = [&](std::string_view pass, const Graph& result) {
    if (debug_options().ir) debug_print(text("after {}: {}", pass, result));
    if (debug_options().verify) verify(result);
    if (observer) observer(pass, result);
  };
  report("capture", graph);
  const auto has_kernel = [](const Composite& composite, Inputs inputs) {
    return backend().accepts(composite, inputs);
  };
  const std::optional<Graph> customized = run_custom_passes(graph, report);
  const Graph simplified =
      rewrite(measure_convolutions(customized ? *customized : graph), {simplification_rules(), has_kernel});
  report("simplify", simplified);
  const Graph joined = finish_convolutions(keep_gradients_sparse(simplified));
  Graph fused = fuse(rematerialize(joined));
  // These three keep blocks of work in the cache of one of the host's cores.
  if (active_device() == nullptr) fused = band(attach_epilogues(chain(fused)));
  report("fuse", fused);
  return fused;
}

Executable lower(const Graph& optimized, const Operands& inputs, std::span<const std::int32_t> updated) {
  return place_buffers(schedule(join_updates(update_early(optimized, updated)), inputs, updated));
}

}  // namespace ascus
