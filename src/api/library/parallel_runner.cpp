#include <algorithm>
#include <mutex>
#include <thread>

#include "api/library/built_model.h"
#include "data/turns.h"
#include "include/api/model_parallel_runner.h"

namespace mindspore {

struct ModelParallelRunner::Impl {
  explicit Impl(std::ptrdiff_t workers) : turns(workers) {}

  Model model;
  /// Each caller is its own worker, once it has a turn.
  ascus::data::Turns turns;
};

namespace {

using Building = ascus::FunctionRef<Status(Model&, const std::shared_ptr<Context>&)>;

Status start(std::shared_ptr<ModelParallelRunner::Impl>& runner, const std::shared_ptr<RunnerConfig>& given,
             Building build) {
  const RunnerConfig config = given ? *given : RunnerConfig();
  if (config.GetWorkersNum() < 0) return {kLiteParamInvalid, "the number of workers is negative"};
  const std::shared_ptr<Context> context = config.GetContext();
  const bool names_device =
      context && !context->MutableDeviceInfo().empty() && context->MutableDeviceInfo()[0];
  const std::uint32_t device = names_device ? context->MutableDeviceInfo()[0]->GetDeviceID() : 0;
  if (std::ranges::any_of(config.GetDeviceIds(), [&](std::uint32_t id) { return id != device; }))
    return {kLiteNotSupport, "a process uses one device, which its context names"};

  const auto made = std::make_shared<ModelParallelRunner::Impl>(
      config.GetWorkersNum() > 0 ? config.GetWorkersNum()
                                 : std::max<std::ptrdiff_t>(std::thread::hardware_concurrency(), 1));
  Status status = config.GetConfigPath().empty() ? Status() : made->model.LoadConfig(config.GetConfigPath());
  for (const auto& [section, entries] : config.GetConfigInfo()) {
    for (const auto& entry : entries) made->model.UpdateConfig(section, entry);
  }
  if (status.IsOk()) status = build(made->model, context);
  if (status.IsOk()) runner = made;
  return status;
}

std::vector<MSTensor> blank_copies(const std::vector<MSTensor>& tensors) {
  std::vector<MSTensor> copies;
  copies.reserve(tensors.size());
  for (const MSTensor& tensor : tensors)
    copies.emplace_back(tensor.Name(), tensor.DataType(), tensor.Shape(), nullptr, 0);
  return copies;
}

}  // namespace

Status ModelParallelRunner::Init(const std::string& path, const std::shared_ptr<RunnerConfig>& config) {
  return start(impl_, config, [&](Model& model, const std::shared_ptr<Context>& context) {
    return model.Build(path, kMindIR, context);
  });
}

Status ModelParallelRunner::Init(const void* data, std::size_t size,
                                 const std::shared_ptr<RunnerConfig>& config) {
  return start(impl_, config, [&](Model& model, const std::shared_ptr<Context>& context) {
    return model.Build(data, size, kMindIR, context);
  });
}

std::vector<MSTensor> ModelParallelRunner::GetInputs() {
  return impl_ ? blank_copies(impl_->model.GetInputs()) : std::vector<MSTensor>();
}
std::vector<MSTensor> ModelParallelRunner::GetOutputs() {
  return impl_ ? blank_copies(impl_->model.GetOutputs()) : std::vector<MSTensor>();
}

Status ModelParallelRunner::Predict(const std::vector<MSTensor>& inputs, std::vector<MSTensor>* outputs,
                                    const MSKernelCallBack& before, const MSKernelCallBack& after) {
  if (!impl_) return {kLiteError, "Init has not succeeded"};
  const std::lock_guard turn(impl_->turns);
  return guarded(
      [&] { required(outputs, "outputs") = Inside::of(impl_->model)->predict(inputs, before, after); },
      kLiteInputTensorError);
}

}  // namespace mindspore
