#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "core/graph.h"

namespace ascus {

/// Loads the pass `name` from a plugin (see ascus/pass_plugin.h), and throws if it cannot. If `is_used`, it
/// runs on every graph optimized from now on, in place of any earlier pass of that name.
void register_custom_pass(const std::string& name, const std::string& path, bool is_used);

/// The graph after every registered pass, or nothing if there is none. `report` sees it after each.
std::optional<Graph> run_custom_passes(const Graph& graph,
                                       FunctionRef<void(std::string_view, const Graph&)> report);

}  // namespace ascus
