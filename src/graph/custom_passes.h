#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "core/graph.h"

namespace ascus {

/// Loads the pass `name` from a plugin (see ascus/pass_plugin.h), and throws if it cannot. It runs on every
/// graph that is optimized from now on for the host or a device, as chosen, in place of any earlier pass of
/// that name.
void register_custom_pass(const std::string& name, const std::string& path, bool on_host, bool on_device);

/// The graph after every registered pass, or nothing if there is none. `report` sees it after each.
std::optional<Graph> run_custom_passes(const Graph& graph,
                                       FunctionRef<void(std::string_view, const Graph&)> report);

}  // namespace ascus
