// predict MODEL INPUT OUTPUT SIZE...: runs a model on a file of elements, and prints the first output's
// shape.

#include <fstream>
#include <iostream>
#include <memory>

#include "include/api/model.h"

namespace ms = mindspore;

int main(int count, char** arguments) {
  std::vector<std::int64_t> shape;
  for (int i = 4; i < count; ++i) shape.push_back(std::stoll(arguments[i]));
  ms::Model model;
  std::vector<ms::MSTensor> outputs;
  ms::Status status = model.Build(arguments[1], ms::kMindIR);
  if (status.IsOk()) status = model.Resize(model.GetInputs(), {shape});
  if (status.IsOk()) {
    const std::unique_ptr<ms::MSTensor> input(
        ms::MSTensor::CreateTensorFromFile(arguments[2], model.GetInputs()[0].DataType(), shape));
    status = model.Predict({*input}, &outputs);
  }
  if (status.IsError()) {
    std::cerr << status << '\n';
    return 1;
  }
  std::ofstream(arguments[3])
      .write(static_cast<const char*>(outputs[0].Data().get()),
             static_cast<std::streamsize>(outputs[0].DataSize()));
  for (const std::int64_t size : outputs[0].Shape()) std::cout << size << ' ';
}
