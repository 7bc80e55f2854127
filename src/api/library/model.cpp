#include "include/api/model.h"

#include <algorithm>

#include "api/library/built_model.h"
#include "api/library/engine.h"
#include "core/error.h"
#include "io/file.h"
#include "ops/elementwise.h"

namespace mindspore {
namespace {

MSTensor named(const std::vector<MSTensor>& tensors, const std::string& name) {
  const auto found = std::ranges::find(tensors, name, &MSTensor::Name);
  return found != tensors.end() ? *found : MSTensor(nullptr);
}

std::string trimmed(std::string_view line) {
  constexpr std::string_view kSpace = " \t\r";
  line.remove_prefix(std::min(line.find_first_not_of(kSpace), line.size()));
  return std::string(line.substr(0, line.find_last_not_of(kSpace) + 1));
}

void read_config(const std::string& path, Model::Impl& model) {
  ascus::io::InputFile file(path);
  std::string_view rest = file.view({0, file.size()});
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; rest.starts_with(kMark))
    rest.remove_prefix(kMark.size());
  if (rest.find('\0') != std::string_view::npos) throw ascus::ValueError("'{}' is not text in UTF-8", path);
  std::string section;
  while (!rest.empty()) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    const std::string line =
        trimmed(std::exchange(rest, rest.substr(std::min(end + 1, rest.size()))).substr(0, end));
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    if (line.front() == '[' && line.back() == ']') {
      section = trimmed(line.substr(1, line.size() - 2));
    } else if (const std::size_t sign = line.find('='); sign != std::string::npos) {
      model.configure(section, trimmed(line.substr(0, sign)), trimmed(line.substr(sign + 1)));
    } else {
      throw ascus::ValueError("in '{}', the line '{}' is neither a section nor a setting", path, line);
    }
  }
}

}  // namespace

Model::Model() : impl_(std::make_shared<Impl>()) {}

Status Model::Build(const std::string& path, ModelType type, const std::shared_ptr<Context>& context,
                    const Key& key, const std::string& mode) {
  return guarded([&] { impl_->build(load_graph(path, type, key, mode), context.get()); });
}

Status Model::Build(const void* data, std::size_t size, ModelType type,
                    const std::shared_ptr<Context>& context, const Key& key, const std::string& mode) {
  return guarded(
      [&] { impl_->build(load_graph(data, size, impl_->weights_folder, type, key, mode), context.get()); });
}

Status Model::Build(const GraphCell& graph, const std::shared_ptr<Context>& context) {
  return guarded([&] { impl_->build(required(graph.GetGraph().get(), "the graph"), context.get()); });
}

Status Model::LoadConfig(const std::string& path) {
  return guarded([&] { read_config(path, *impl_); });
}

Status Model::UpdateConfig(const std::string& section, const std::pair<std::string, std::string>& entry) {
  return guarded([&] { impl_->configure(section, entry.first, entry.second); });
}

std::vector<MSTensor> Model::GetInputs() { return impl_->inputs; }
std::vector<MSTensor> Model::GetOutputs() { return impl_->outputs; }
MSTensor Model::GetInputByTensorName(const std::string& name) { return named(impl_->inputs, name); }
MSTensor Model::GetOutputByTensorName(const std::string& name) { return named(impl_->outputs, name); }

std::vector<std::string> Model::GetOutputTensorNames() {
  std::vector<std::string> names(impl_->outputs.size());
  std::ranges::transform(impl_->outputs, names.begin(), &MSTensor::Name);
  return names;
}

Status Model::Resize(const std::vector<MSTensor>& inputs,
                     const std::vector<std::vector<std::int64_t>>& dims) {
  return guarded([&] {
    impl_->built_runner();
    if (inputs.size() != impl_->inputs.size() || dims.size() != inputs.size())
      throw ascus::ValueError("the model has {} input(s), but got {} and {} shape(s)", impl_->inputs.size(),
                              inputs.size(), dims.size());
    std::vector<MSTensor> resized = impl_->declared_inputs();
    for (std::size_t i = 0; i < dims.size(); ++i) {
      resized[i].SetShape(dims[i]);
      if (resized[i].ElementNum() < 0) throw ascus::ValueError("a size of input {} is negative", i);
    }
    impl_->outputs = impl_->outputs_for(resized);
    for (std::size_t i = 0; i < dims.size(); ++i) impl_->inputs[i].SetShape(dims[i]);
  });
}

Status Model::Predict(const std::vector<MSTensor>& inputs, std::vector<MSTensor>* outputs,
                      const MSKernelCallBack& before, const MSKernelCallBack& after) {
  return guarded(
      [&] {
        std::vector<MSTensor>& results = required(outputs, "outputs");
        const std::vector<MSTensor> made = impl_->predict(inputs, before, after);
        // Handles from GetOutputs see each call's results, but those that a call gave keep their own.
        impl_->outputs.resize(made.size());
        for (std::size_t i = 0; i < made.size(); ++i) *Inside::of(impl_->outputs[i]) = *Inside::of(made[i]);
        results = made;
      },
      kLiteInputTensorError);
}

Status Model::Predict(const MSKernelCallBack& before, const MSKernelCallBack& after) {
  std::vector<MSTensor> outputs;
  return Predict(impl_->inputs, &outputs, before, after);
}

std::vector<MSTensor> Model::GetWeights() {
  std::vector<MSTensor> weights;
  guarded([&] {
    const auto lock = lock_engine();
    for (const ascus::io::Weight& weight : impl_->current().weights)
      weights.push_back(from_engine(weight.value, ascus::io::mindir::Model::key_of(weight)));
  });
  return weights;
}

Status Model::UpdateWeights(const std::vector<MSTensor>& weights) {
  return guarded([&] {
    const auto lock = lock_engine();
    const std::vector<ascus::io::Weight> known = impl_->current().weights;
    std::vector<std::pair<std::size_t, ascus::Tensor>> changes;
    for (const MSTensor& given : weights) {
      const auto found = std::ranges::find(known, given.Name(), ascus::io::mindir::Model::key_of);
      if (found == known.end()) throw ascus::ValueError("the model has no weight '{}'", given.Name());
      const ascus::Tensor value = to_engine(given);
      if (value.type() != found->value.type())
        throw ascus::ValueError("the weight '{}' is {}, but got {}", given.Name(), found->value.type(),
                                value.type());
      changes.emplace_back(found - known.begin(), ascus::copy(value));
    }
    for (const auto& [position, value] : changes) impl_->weights[position]->replace(value);
  });
}

bool Model::CheckModelSupport(DeviceType device, ModelType type) {
  return type == kMindIR && (device == kCPU || (device == kGPU && has_gpu()));
}

}  // namespace mindspore
