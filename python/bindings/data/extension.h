#pragma once

#include <nanobind/nanobind.h>

#include <string>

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

/// Paths come as `os.fsencode` gives them, since they need not be UTF-8.
inline std::string as_string(const nanobind::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

}  // namespace ascus::python
