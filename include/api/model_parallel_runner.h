#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "include/api/context.h"

namespace mindspore {

/// The settings of a ModelParallelRunner.
class RunnerConfig {
 public:
  using Section = std::map<std::string, std::string>;

  /// How many calls may run at once; others wait. Zero is one for each core.
  void SetWorkersNum(std::int32_t count) { workers_ = count; }
  std::int32_t GetWorkersNum() const { return workers_; }
  void SetContext(const std::shared_ptr<Context>& context) { context_ = context; }
  std::shared_ptr<Context> GetContext() const { return context_; }
  /// A process has one GPU, so these may name only the context's.
  void SetDeviceIds(const std::vector<std::uint32_t>& ids) { device_ids_ = ids; }
  std::vector<std::uint32_t> GetDeviceIds() const { return device_ids_; }
  /// As `Model::UpdateConfig` and `Model::LoadConfig`.
  void SetConfigInfo(const std::string& section, const Section& entries) { sections_[section] = entries; }
  std::map<std::string, Section> GetConfigInfo() const { return sections_; }
  void SetConfigPath(const std::string& path) { path_ = path; }
  std::string GetConfigPath() const { return path_; }

 private:
  std::int32_t workers_ = 0;
  std::shared_ptr<Context> context_;
  std::vector<std::uint32_t> device_ids_;
  std::map<std::string, Section> sections_;
  std::string path_;
};

/// One model for many threads at once. They share its weights and its compiled code.
class MS_API ModelParallelRunner {
 public:
  Status Init(const std::string& path, const std::shared_ptr<RunnerConfig>& config = nullptr);
  Status Init(const void* data, std::size_t size, const std::shared_ptr<RunnerConfig>& config = nullptr);

  /// New tensors at each call, with names and types but no elements.
  std::vector<MSTensor> GetInputs();
  std::vector<MSTensor> GetOutputs();
  Status Predict(const std::vector<MSTensor>& inputs, std::vector<MSTensor>* outputs,
                 const MSKernelCallBack& before = nullptr, const MSKernelCallBack& after = nullptr);

  struct Impl;

 private:
  std::shared_ptr<Impl> impl_;
};

}  // namespace mindspore
