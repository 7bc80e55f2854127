// Runs in the folder that test_cpp.py fills. Its `line` gives x * gain + 1, for any number of rows of two,
// with a gain of (2, 3). Its `counter` adds its input to `gain`, and returns that.

#include <gtest/gtest.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <thread>

#include "include/api/model_group.h"
#include "include/api/model_parallel_runner.h"
#include "include/api/serialization.h"
#include "include/dataset/execute.h"
#include "include/dataset/vision.h"

namespace mindspore {
namespace {

using Floats = std::vector<float>;
using Sizes = std::vector<std::int64_t>;
constexpr DataType kFloat = DataType::kNumberTypeFloat32;

MSTensor tensor(const Floats& values, const Sizes& shape, const std::string& name = "x") {
  return {name, kFloat, shape, values.data(), values.size() * sizeof(float)};
}

Floats values_of(const MSTensor& x) {
  const auto* const first = static_cast<const float*>(x.Data().get());
  return {first, first + x.ElementNum()};
}

template <class Runner>
Floats result_of(Runner& model, const MSTensor& x) {
  std::vector<MSTensor> outputs;
  const Status status = model.Predict({x}, &outputs);
  EXPECT_EQ(status, kSuccess);
  return status.IsOk() ? values_of(outputs[0]) : Floats();
}

std::string contents(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

testing::AssertionResult says(const Status& status, const std::string& words) {
  if (status.IsError() && status.ToString().find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << status;
}

TEST(Status, ReadsAsANumberAndATruth) {
  EXPECT_TRUE(Status::OK());
  EXPECT_FALSE(Status(kCoreFailed));
  EXPECT_EQ(static_cast<int>(Status(kLiteInputTensorError)), -101);
}

TEST(Context, ADeviceCastsOnlyToItsOwnKind) {
  const std::shared_ptr<DeviceInfoContext> device = std::make_shared<CPUDeviceInfo>();
  EXPECT_NE(device->Cast<CPUDeviceInfo>(), nullptr);
  EXPECT_EQ(device->Cast<GPUDeviceInfo>(), nullptr);
}

TEST(Context, TheFirstDeviceThatIsPresentIsUsed) {
  const auto context = std::make_shared<Context>();
  context->MutableDeviceInfo().push_back(std::make_shared<AscendDeviceInfo>());
  EXPECT_TRUE(says(Model().Build("line.mindir", kMindIR, context), "no Ascend"));
  context->MutableDeviceInfo().push_back(std::make_shared<CPUDeviceInfo>());
  EXPECT_EQ(Model().Build("line.mindir", kMindIR, context), kSuccess);
}

TEST(MSTensor, CopiesOrRefersAsAsked) {
  Floats values{1, 2};
  const std::unique_ptr<MSTensor> reference(
      MSTensor::CreateRefTensor("r", kFloat, {2}, values.data(), 8, false));
  const std::unique_ptr<MSTensor> clone(reference->Clone());
  values[0] = 5;
  EXPECT_EQ(values_of(*reference), (Floats{5, 2}));
  EXPECT_EQ(values_of(*clone), (Floats{1, 2}));
  EXPECT_EQ(MSTensor::CreateTensor("short", kFloat, {3}, values.data(), 8), nullptr);
  EXPECT_EQ(MSTensor::CreateTensorFromFile("missing"), nullptr);
  const std::unique_ptr<MSTensor> words(MSTensor::StringsToTensor("w", {"a", "bc"}));
  EXPECT_EQ(MSTensor::TensorToStrings(*words), (std::vector<std::string>{"a", "bc"}));
}

TEST(Model, ResizesAndFillsItsOwnTensors) {
  Model model;
  ASSERT_EQ(model.Build("line.mindir", kMindIR), kSuccess);
  MSTensor x = model.GetInputByTensorName("x");
  EXPECT_EQ(x.Shape(), (Sizes{-1, 2}));
  EXPECT_TRUE(says(model.Predict(), "open size"));
  EXPECT_TRUE(says(model.Resize({x}, {{1, 5}}), "input 0"));
  ASSERT_EQ(model.Resize({x}, {{1, 2}}), kSuccess);
  const MSTensor y = model.GetOutputByTensorName(model.GetOutputTensorNames().at(0));
  EXPECT_EQ(y.Shape(), (Sizes{1, 2}));
  static_cast<float*>(x.MutableData())[1] = 2;
  ASSERT_EQ(model.Predict(), kSuccess);
  EXPECT_EQ(values_of(y), (Floats{1, 7}));
}

TEST(Model, AMistakeIsAStatus) {
  Model model;
  std::vector<MSTensor> outputs;
  EXPECT_TRUE(says(model.Predict({}, &outputs), "not been built"));
  EXPECT_TRUE(says(model.Build("missing.mindir", kMindIR), "missing.mindir"));
  EXPECT_EQ(model.Build("line.mindir", kONNX), kLiteNotSupport);
  EXPECT_EQ(model.Build(nullptr, 5, kMindIR), kLiteNullptr);
  EXPECT_TRUE(says(model.Build(contents("line.mindir").data(), 40, kMindIR), "truncated"));
  ASSERT_EQ(model.Build("line.mindir", kMindIR), kSuccess);
  EXPECT_EQ(model.Predict({}, &outputs), kLiteInputTensorError);
  EXPECT_EQ(model.Predict({tensor({1, 2, 3}, {1, 3})}, &outputs), kLiteInputTensorError);
  EXPECT_EQ(model.Predict({MSTensor(nullptr)}, &outputs), kLiteNullptr);
  EXPECT_EQ(model.Predict({tensor({1, 2}, {1, 2})}, nullptr), kLiteNullptr);
}

TEST(Model, ReadsEncryptedFilesAndExternalWeights) {
  Graph graph;
  EXPECT_TRUE(
      says(Serialization::Load("secret.mindir", kMindIR, &graph, {"0123456789abcdeX", 16}), "key is wrong"));
  ASSERT_EQ(Serialization::Load("secret.mindir", kMindIR, &graph, {"0123456789abcdef", 16}), kSuccess);
  Model model;
  ASSERT_EQ(model.Build(GraphCell(graph)), kSuccess);
  EXPECT_EQ(result_of(model, tensor({1, 1}, {1, 2})), (Floats{3, 4}));

  const std::string bytes = contents("apart_graph.mindir");
  EXPECT_TRUE(says(model.Build(bytes.data(), bytes.size(), kMindIR), "by its path"));
  std::ofstream("model.ini") << "\xEF\xBB\xBF# Weights\r\n[ model_file ]\r\n  mindir_path = . \r\n";
  ASSERT_EQ(model.LoadConfig("model.ini"), kSuccess);
  ASSERT_EQ(model.Build(bytes.data(), bytes.size(), kMindIR), kSuccess);
  EXPECT_EQ(result_of(model, tensor({1, 1}, {1, 2})), (Floats{3, 4}));
}

TEST(Model, TakesNewWeightsAndExportsThem) {
  Model model;
  ASSERT_EQ(model.Build("line.mindir", kMindIR), kSuccess);
  EXPECT_EQ(result_of(model, tensor({1, 1}, {1, 2})), (Floats{3, 4}));
  EXPECT_TRUE(says(model.UpdateWeights({tensor({0, 0}, {2}, "gain"), tensor({0}, {1}, "other")}),
                   "no weight 'other'"));
  EXPECT_EQ(values_of(model.GetWeights().at(0)), (Floats{2, 3}));
  ASSERT_EQ(model.UpdateWeights({tensor({5, 6}, {2}, "gain")}), kSuccess);
  EXPECT_EQ(result_of(model, tensor({1, 1}, {1, 2})), (Floats{6, 7}));
  ASSERT_EQ(Serialization::ExportModel(model, kMindIR, "updated"), kSuccess);
  ASSERT_EQ(Serialization::ExportModel(model, kONNX, "updated"), kSuccess);
}

TEST(Model, CallbacksSeeEachOperatorAndCanStopIt) {
  Model model;
  ASSERT_EQ(model.Build("line.mindir", kMindIR), kSuccess);
  std::vector<MSTensor> outputs;
  std::map<std::string, Floats> seen;
  const auto note = [&](const auto& /*inputs*/, const std::vector<MSTensor>& results,
                        const MSCallBackParam& node) {
    seen[node.node_type] = values_of(results.at(0));
    return true;
  };
  ASSERT_EQ(model.Predict({tensor({1, 2}, {1, 2})}, &outputs, nullptr, note), kSuccess);
  EXPECT_EQ(seen, (std::map<std::string, Floats>{{"Mul", {2, 6}}, {"Add", {3, 7}}}));
  EXPECT_TRUE(says(model.Predict({tensor({1, 2}, {1, 2})}, &outputs, [](const auto&...) { return false; }),
                   "callback"));
}

TEST(ModelGroup, OnlyItsMembersShareWeights) {
  Graph graph;
  ASSERT_EQ(Serialization::Load("counter.mindir", kMindIR, &graph), kSuccess);
  Model writer;
  Model reader;
  Model outsider;
  ASSERT_EQ(ModelGroup(ModelGroupFlag::kShareWeight).AddModel({writer, reader}), kSuccess);
  ASSERT_EQ(reader.Build("line.mindir", kMindIR), kSuccess);
  ASSERT_EQ(writer.Build(GraphCell(graph)), kSuccess);
  EXPECT_EQ(result_of(reader, tensor({1, 1}, {1, 2})), (Floats{3, 4}));
  EXPECT_EQ(result_of(writer, tensor({10, 10}, {2})), (Floats{12, 13}));
  EXPECT_EQ(result_of(reader, tensor({1, 1}, {1, 2})), (Floats{13, 14}));
  ASSERT_EQ(outsider.Build(GraphCell(graph)), kSuccess);
  EXPECT_EQ(result_of(outsider, tensor({1, 1}, {2})), (Floats{3, 4}));
}

TEST(ModelParallelRunner, EightThreadsGetTheirOwnAnswers) {
  const auto config = std::make_shared<RunnerConfig>();
  config->SetWorkersNum(5);
  ModelParallelRunner runner;
  Model alone;
  ASSERT_EQ(runner.Init("lenet.mindir", config), kSuccess);
  ASSERT_EQ(alone.Build("lenet.mindir", kMindIR), kSuccess);
  std::vector<MSTensor> inputs;
  std::vector<Floats> expected;
  for (std::int64_t i = 0; i < 24; ++i) {
    const std::int64_t images = 1 + i % 6;
    inputs.push_back(tensor(Floats(images * 32 * 32, static_cast<float>(i)), {images, 1, 32, 32}));
    expected.push_back(result_of(alone, inputs.back()));
  }
  std::atomic<int> right = 0;
  std::vector<std::thread> threads(8);
  for (std::size_t first = 0; first < threads.size(); ++first) {
    threads[first] = std::thread([&, first] {
      for (std::size_t i = first; i < first + 100; ++i)
        right += result_of(runner, inputs[i % 24]) == expected[i % 24] ? 1 : 0;
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, 800);
}

TEST(Execute, TransformsInPlaceAndReportsMistakes) {
  namespace vision = dataset::vision;
  MSTensor image = tensor({1, 2, 3, 4}, {2, 2, 1});
  const std::shared_ptr<dataset::TensorTransform> flip = std::make_shared<vision::HorizontalFlip>();
  const std::shared_ptr<dataset::TensorTransform> scale = std::make_shared<vision::Rescale>(2, 1);
  ASSERT_EQ(dataset::Execute({flip, scale})(image, &image), kSuccess);
  EXPECT_EQ(values_of(image), (Floats{5, 3, 9, 7}));
  vision::Crop crop({1, 0}, {1, 2});
  vision::Pad pad({1, 0}, {8});
  ASSERT_EQ(dataset::Execute({crop, pad})(image, &image), kSuccess);
  EXPECT_EQ(values_of(image), (Floats{8, 9, 7, 8}));
  vision::Resize to_nothing({0});
  vision::Decode decode;
  EXPECT_TRUE(says(dataset::Execute(to_nothing)(image, &image), "Resize"));
  const std::unique_ptr<MSTensor> text(MSTensor::CreateTensorFromFile("line.mindir"));
  EXPECT_TRUE(says(dataset::Execute(decode)(*text, &image), "JPEG"));
}

}  // namespace
}  // namespace mindspore
