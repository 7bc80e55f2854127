#include "include/api/model_group.h"

#include "api/library/built_model.h"

namespace mindspore {

struct ModelGroup::Impl {
  std::shared_ptr<SharedWeights> weights;
  std::vector<std::string> paths;
  std::vector<std::pair<const void*, std::size_t>> buffers;
};

ModelGroup::ModelGroup(ModelGroupFlag flags) : impl_(std::make_shared<Impl>()) {
  if (flags != ModelGroupFlag::kShareWorkspace) impl_->weights = std::make_shared<SharedWeights>();
}

Status ModelGroup::AddModel(const std::vector<Model>& models) {
  for (const Model& model : models) {
    if (impl_->weights && Inside::of(model)->machine)
      return {kLiteParamInvalid, "a model joins a group before it is built"};
  }
  for (const Model& model : models) Inside::of(model)->group = impl_->weights;
  return {};
}

Status ModelGroup::AddModel(const std::vector<std::string>& paths) {
  if (impl_->weights) return {kLiteNotSupport, "to share weights, add Models rather than files"};
  impl_->paths.insert(impl_->paths.end(), paths.begin(), paths.end());
  return {};
}

Status ModelGroup::AddModel(const std::vector<std::pair<const void*, std::size_t>>& buffers) {
  if (impl_->weights) return {kLiteNotSupport, "to share weights, add Models rather than buffers"};
  impl_->buffers.insert(impl_->buffers.end(), buffers.begin(), buffers.end());
  return {};
}

Status ModelGroup::CalMaxSizeOfWorkspace(ModelType type, const std::shared_ptr<Context>& context) {
  for (const std::string& path : impl_->paths) {
    if (Status status = Model().Build(path, type, context); status.IsError()) return status;
  }
  for (const auto& [data, size] : impl_->buffers) {
    if (Status status = Model().Build(data, size, type, context); status.IsError()) return status;
  }
  return {};
}

}  // namespace mindspore
