#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/library/inside.h"
#include "include/api/model.h"
#include "io/mindir/runner.h"

namespace mindspore {

struct Graph::Impl {
  std::shared_ptr<const ascus::io::mindir::Machine> machine;
};

using SharedWeights = std::map<std::string, ascus::VariablePtr>;

/// Everything here throws, and takes the engine's lock itself.
struct Model::Impl {
  void build(const Graph& graph, Context* context);
  void configure(const std::string& section, const std::string& key, const std::string& value);

  /// The model with its present weights.
  ascus::io::mindir::Model current() const;
  std::vector<MSTensor> declared_inputs() const;
  /// None if they cannot be known without running.
  std::vector<MSTensor> outputs_for(const std::vector<MSTensor>& given);
  std::vector<MSTensor> predict(const std::vector<MSTensor>& given, const MSKernelCallBack& before,
                                const MSKernelCallBack& after);
  ascus::io::mindir::Runner& built_runner();

  std::shared_ptr<const ascus::io::mindir::Machine> machine;
  std::vector<ascus::VariablePtr> weights;
  std::optional<ascus::io::mindir::Runner> runner;
  std::vector<MSTensor> inputs;
  std::vector<MSTensor> outputs;
  std::optional<std::string> weights_folder;
  std::shared_ptr<SharedWeights> group;
};

Graph load_graph(const std::string& path, ModelType type, const Key& key, const std::string& mode);
Graph load_graph(const void* data, std::size_t size, const std::optional<std::string>& weights_folder,
                 ModelType type, const Key& key, const std::string& mode);

}  // namespace mindspore
