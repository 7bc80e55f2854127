#pragma once

#include <nanobind/nanobind.h>

#include "common/bytes.h"
#include "data/dataset.h"
#include "data/gil.h"

// What the modules of sources and transforms need of `_data`, the engine's.

namespace ascus::python {

/// A dataset of the engine. Python's `Dataset` builds one for each iterator and query.
struct Plan {
  data::DatasetPtr dataset;
};

/// Loads the classes `Plan`, `Table` and `Transform`, and the translation of errors.
inline void import_engine() { nanobind::module_::import_("ascus._data"); }

}  // namespace ascus::python
