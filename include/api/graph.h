#pragma once

#include <cstddef>
#include <memory>

#include "include/api/types.h"

namespace mindspore {

/// A model as `Serialization::Load` read it. The Models that are built from it share its weights.
class Graph {
 public:
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): MindSpore's is a method.
  enum ModelType ModelType() const { return kMindIR; }
  bool operator==(std::nullptr_t) const { return impl_ == nullptr; }
  bool operator!=(std::nullptr_t) const { return impl_ != nullptr; }

  struct Impl;

 private:
  friend struct Inside;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace mindspore
