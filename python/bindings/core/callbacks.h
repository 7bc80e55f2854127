#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>

#include "ops/host_call.h"
#include "transforms/custom_gradient.h"

// The engine knows a Python callback only by its handle in `ascus._callbacks`. So it owns no Python object:
// every cycle through a callback is one that the garbage collector can see, and freeing a graph needs no GIL.
namespace ascus::python {

HostFunction host_function(std::int64_t handle);
/// The one exception is `kept`, unless it is None: a rule that only a passing tape of the engine's records.
std::shared_ptr<const GradientRule> gradient_rule(std::int64_t handle, nanobind::object kept);

}  // namespace ascus::python
