#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "include/api/cell.h"
#include "include/api/context.h"
#include "include/api/types.h"

namespace mindspore {

/// A MindIR model, ready to run. One that was exported as a training step updates its weights at each call.
/// Its copies are the same model, which is for one thread at a time.
class MS_API Model {
 public:
  Model();

  Status Build(const std::string& path, ModelType type, const std::shared_ptr<Context>& context = nullptr,
               const Key& key = {}, const std::string& mode = kDecModeAesGcm);
  Status Build(const void* data, std::size_t size, ModelType type,
               const std::shared_ptr<Context>& context = nullptr, const Key& key = {},
               const std::string& mode = kDecModeAesGcm);
  Status Build(const GraphCell& graph, const std::shared_ptr<Context>& context = nullptr);

  /// Before Build, reads an INI file. Only `mindir_path` in `[model_file]` has an effect: the folder with
  /// the external weights of a model that is built from memory.
  Status LoadConfig(const std::string& path);
  Status UpdateConfig(const std::string& section, const std::pair<std::string, std::string>& entry);

  /// The model's own tensors, to fill and pass to Predict.
  std::vector<MSTensor> GetInputs();
  /// Those of the last call. Before that they have only their types, if no size or course is open.
  std::vector<MSTensor> GetOutputs();
  MSTensor GetInputByTensorName(const std::string& name);
  MSTensor GetOutputByTensorName(const std::string& name);
  std::vector<std::string> GetOutputTensorNames();

  /// Gives those of GetInputs these shapes. Predict also takes any others that the model allows.
  Status Resize(const std::vector<MSTensor>& inputs, const std::vector<std::vector<std::int64_t>>& dims);
  /// With a callback, it runs an operator at a time, which is slower.
  Status Predict(const std::vector<MSTensor>& inputs, std::vector<MSTensor>* outputs,
                 const MSKernelCallBack& before = nullptr, const MSKernelCallBack& after = nullptr);
  /// From GetInputs to GetOutputs.
  Status Predict(const MSKernelCallBack& before = nullptr, const MSKernelCallBack& after = nullptr);
  Status RunStep(const MSKernelCallBack& before = nullptr, const MSKernelCallBack& after = nullptr) {
    return Predict(before, after);
  }

  /// Copies, under their names in a checkpoint.
  std::vector<MSTensor> GetWeights();
  /// Replaces those that are named; on an error, none.
  Status UpdateWeights(const std::vector<MSTensor>& weights);

  static bool CheckModelSupport(DeviceType device, ModelType type);

  struct Impl;

 private:
  friend struct Inside;
  std::shared_ptr<Impl> impl_;
};

}  // namespace mindspore
