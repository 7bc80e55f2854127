#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "include/api/model.h"

namespace mindspore {

enum class ModelGroupFlag : std::uint8_t {
  kShareWeight = 1,
  kShareWorkspace = 2,
  kShareWeightAndWorkspace = 3
};

/// Models that share. All share their workspace anyway, since each takes it from one pool for just a call.
class MS_API ModelGroup {
 public:
  explicit ModelGroup(ModelGroupFlag flags = ModelGroupFlag::kShareWorkspace);

  /// With kShareWeight, those that are built afterwards have one weight for each name: what one of them
  /// writes, the others read. The first to be built gives its value.
  Status AddModel(const std::vector<Model>& models);
  Status AddModel(const std::vector<std::string>& paths);
  Status AddModel(const std::vector<std::pair<const void*, std::size_t>>& buffers);
  /// Checks that the files and buffers that were added build.
  Status CalMaxSizeOfWorkspace(ModelType type, const std::shared_ptr<Context>& context);

  struct Impl;

 private:
  std::shared_ptr<Impl> impl_;
};

}  // namespace mindspore
