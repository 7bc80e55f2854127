#pragma once

#include "core/source.h"

namespace ascus::python {

/// The innermost line of Python being run that is not Ascus's own. Nothing for a thread without the GIL.
SourceLine current_source_line();

}  // namespace ascus::python
