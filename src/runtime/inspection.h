#pragma once

#include <functional>

#include "core/function_ref.h"
#include "core/primitive.h"

// While `Observer::Inspector` is on, compiled functions run op by op, as they were captured, so that every
// value exists and has the bits that eager mode gives it.

namespace ascus {

/// Sees each op but views once it has run, with no results if it threw. Its own ops go unseen.
using Inspector = std::function<void(const Primitive&, Inputs operands, Inputs results)>;
void set_inspector(Inspector chosen);

/// Whether this thread's ops are being shown.
bool is_inspected();

/// What `evaluate` gives, having shown the op or, if it is made of the user's ops, those.
Tensors inspect(const Primitive& primitive, Inputs inputs, FunctionRef<Tensors()> evaluate);

}  // namespace ascus
