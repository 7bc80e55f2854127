#pragma once

#include "core/graph.h"

namespace ascus::python {

/// The innermost line of Python being run that is not Ascus's own.
SourceLine current_source_line();

}  // namespace ascus::python
