#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "include/api/graph.h"
#include "include/api/model.h"

namespace mindspore {

/// Reads and writes models.
class MS_API Serialization {
 public:
  static Status Load(const std::string& file, ModelType type, Graph* graph, const Key& key = {},
                     const std::string& mode = kDecModeAesGcm);
  static Status Load(const void* data, std::size_t size, ModelType type, Graph* graph, const Key& key = {},
                     const std::string& mode = kDecModeAesGcm);
  static Status Load(const std::vector<std::string>& files, ModelType type, std::vector<Graph>* graphs,
                     const Key& key = {}, const std::string& mode = kDecModeAesGcm);

  /// Writes the model with its present weights, as kMindIR or kONNX. The format's suffix is added.
  static Status ExportModel(const Model& model, ModelType type, const std::string& file);
};

}  // namespace mindspore
