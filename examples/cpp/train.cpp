// Trains a small network to tell whether a point lies inside a circle, and saves the result:
//
//   python export_step.py && train step.mindir trained.mindir
//
// The model is a whole training step, so each call of it updates its weights.

#include <cstdint>
#include <iostream>
#include <random>
#include <vector>

#include "include/api/model.h"
#include "include/api/serialization.h"

namespace ms = mindspore;

namespace {

constexpr int kSteps = 500;

void draw_batch(std::mt19937& random, ms::MSTensor& points, ms::MSTensor& labels) {
  std::uniform_real_distribution<float> coordinate(-1, 1);
  auto* const xy = static_cast<float*>(points.MutableData());
  auto* const is_inside = static_cast<std::int32_t*>(labels.MutableData());
  for (std::int64_t i = 0; i < labels.ElementNum(); ++i) {
    const float x = xy[2 * i] = coordinate(random);
    const float y = xy[2 * i + 1] = coordinate(random);
    is_inside[i] = x * x + y * y < 0.6 ? 1 : 0;
  }
}

ms::Status train(const char* step_path, const char* result_path) {
  ms::Model model;
  if (ms::Status status = model.Build(step_path, ms::ModelType::kMindIR); status.IsError()) return status;
  std::vector<ms::MSTensor> batch = model.GetInputs();
  if (batch.size() != 2 || batch[0].DataSize() != 2 * batch[1].DataSize() ||
      batch[1].DataType() != ms::DataType::kNumberTypeInt32)
    return {ms::kLiteError, "the model does not take points and labels"};

  std::mt19937 random(std::random_device{}());
  for (int step = 0; step <= kSteps; ++step) {
    draw_batch(random, batch[0], batch[1]);
    if (ms::Status status = model.RunStep(); status.IsError()) return status;
    const float loss = *static_cast<const float*>(model.GetOutputs()[0].Data().get());
    if (step % 100 == 0) std::cout << "step " << step << ": loss " << loss << '\n';
  }
  return ms::Serialization::ExportModel(model, ms::ModelType::kMindIR, result_path);
}

}  // namespace

int main(int count, char** arguments) {
  const ms::Status status = count == 3
                                ? train(arguments[1], arguments[2])
                                : ms::Status(ms::kLiteParamInvalid, "usage: train STEP.mindir RESULT.mindir");
  if (status.IsError()) std::cerr << status << '\n';
  return status.IsOk() ? 0 : 1;
}
