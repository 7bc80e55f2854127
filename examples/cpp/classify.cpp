// Prints the five likeliest classes of an image, by a model that takes ImageNet's preprocessing:
//
//   classify resnet50.mindir cat.jpg

#include <algorithm>
#include <iostream>
#include <memory>
#include <numeric>
#include <vector>

#include "include/api/model.h"
#include "include/api/serialization.h"
#include "include/dataset/execute.h"
#include "include/dataset/vision.h"

namespace ms = mindspore;
namespace vision = mindspore::dataset::vision;

namespace {

ms::Status preprocess(const char* path, ms::MSTensor* image) {
  const std::unique_ptr<ms::MSTensor> file(ms::MSTensor::CreateTensorFromFile(path));
  if (!file) return {ms::kLiteError, std::string("cannot read ") + path};
  vision::Decode decode;
  vision::Resize resize({256});
  vision::CenterCrop crop({224, 224});
  vision::Normalize normalize({123.675, 116.28, 103.53}, {58.395, 57.12, 57.375});
  vision::HWC2CHW to_planes;
  return ms::dataset::Execute({&decode, &resize, &crop, &normalize, &to_planes})(*file, image);
}

ms::Status classify(const char* model_path, const char* image_path) {
  const auto context = std::make_shared<ms::Context>();
  context->MutableDeviceInfo().push_back(std::make_shared<ms::CPUDeviceInfo>());
  ms::Graph graph;
  ms::Model model;
  ms::MSTensor image;
  std::vector<ms::MSTensor> outputs;
  ms::Status status = ms::Serialization::Load(model_path, ms::ModelType::kMindIR, &graph);
  if (status.IsOk()) status = model.Build(ms::GraphCell(graph), context);
  if (status.IsOk()) status = preprocess(image_path, &image);
  if (status.IsOk()) status = model.Predict({image}, &outputs);
  if (status.IsError()) return status;
  if (outputs[0].DataType() != ms::DataType::kNumberTypeFloat32)
    return {ms::kLiteError, "the scores are not Float32"};

  const auto* const scores = static_cast<const float*>(outputs[0].Data().get());
  std::vector<int> classes(outputs[0].ElementNum());
  std::iota(classes.begin(), classes.end(), 0);
  const auto fifth = classes.begin() + std::min<std::ptrdiff_t>(outputs[0].ElementNum(), 5);
  std::partial_sort(classes.begin(), fifth, classes.end(),
                    [&](int a, int b) { return scores[a] > scores[b]; });
  classes.erase(fifth, classes.end());
  for (const int label : classes) std::cout << "class " << label << ": " << scores[label] << '\n';
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  const ms::Status status = count == 3
                                ? classify(arguments[1], arguments[2])
                                : ms::Status(ms::kLiteParamInvalid, "usage: classify MODEL.mindir IMAGE");
  if (status.IsError()) std::cerr << status << '\n';
  return status.IsOk() ? 0 : 1;
}
