// The Python tests hold the kernels to far more, but these also run where only C++ can, as under an emulator.

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <span>
#include <vector>

#include "api/initialize.h"
#include "graph/call.h"
#include "graph/tracer.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/neural.h"
#include "ops/reduce.h"
#include "ops/view.h"
#include "ops/window.h"
#include "transforms/tape.h"

namespace ascus {
namespace {

using Function = std::function<Tensor(Inputs)>;

Tensor drawn(const Shape& shape, unsigned seed) {
  std::mt19937 generator(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Tensor x = Tensor::empty({DType::Float32, shape});
  for (float& element : std::span(x.data<float>(), x.size())) element = uniform(generator);
  return x;
}

/// The result, and then the gradient of each operand.
Tensors both_passes(const Function& function, Inputs operands) {
  Tensors results;
  const auto cotangents_for = [&](Inputs outputs) {
    results.push_back(outputs[0]);
    return Tensors{cast(drawn(outputs[0].shape(), 99), outputs[0].dtype())};
  };
  const auto forward = [&](Inputs inputs) { return Tensors{function(inputs)}; };
  const Tensors gradients = pull_back(forward, operands, Mask(operands.size(), true), cotangents_for);
  results.append(gradients);
  return results;
}

double relative_error(const Tensor& actual, const Tensor& expected) {
  const Tensor a = cast(actual, DType::Float64).packed();
  const Tensor b = expected.packed();
  double error = 0;
  double norm = 0;
  for (std::int64_t i = 0; i < b.size(); ++i) {
    error += std::pow(a.data<double>()[i] - b.data<double>()[i], 2);
    norm += std::pow(b.data<double>()[i], 2);
  }
  return std::sqrt(error / norm);
}

/// Float32 has the vector kernels. Float64 takes other ways: OpenBLAS, decompositions and plain loops.
void expect_as_in_double(const std::vector<Shape>& shapes, const Function& function) {
  initialize();
  Tensors singles;
  Tensors doubles;
  for (const Shape& shape : shapes) {
    singles.push_back(drawn(shape, singles.size()));
    doubles.push_back(cast(singles.back(), DType::Float64));
  }
  const Tensors expected = both_passes(function, doubles);
  const auto compiled =
      std::make_shared<Call>(trace([&](Inputs x) { return both_passes(function, x); }, singles));
  for (const Tensors& actual : {both_passes(function, singles), ascus::bind(*compiled, singles)}) {
    for (std::size_t i = 0; i < expected.size(); ++i)
      EXPECT_LT(relative_error(actual[i], expected[i]), 1e-5) << "result " << i;
  }
}

Sliding padded(std::int64_t stride) { return {{stride, stride}, {1, 1}, {1, 1}, {1, 1}}; }

TEST(Kernels, Products) {
  const auto product = [](Inputs x) { return matmul(x[0], x[1]); };
  expect_as_in_double({{70, 300}, {300, 131}}, product);
  expect_as_in_double({{1, 77}, {77, 203}}, product);
  expect_as_in_double({{5, 3, 4}, {5, 4, 2}}, product);
  expect_as_in_double({{9, 45}, {33, 45}, {33}}, [](Inputs x) { return tanh(dense(x[0], x[1], x[2])); });
}

TEST(Kernels, Convolutions) {
  for (const std::int64_t stride : {1, 2}) {
    const auto whole = [&](Inputs x) { return conv(x[0], x[1], padded(stride)); };
    expect_as_in_double({{2, 16, 17, 17}, {24, 16, 3, 3}}, whole);
    expect_as_in_double({{2, 3, 11, 9}, {5, 3, 3, 3}}, whole);
    expect_as_in_double({{2, 19, 9, 9}, {19, 1, 3, 3}},
                        [&](Inputs x) { return conv(x[0], x[1], padded(stride), 19); });
    expect_as_in_double({{2, 8, 7, 7}, {6, 4, 3, 3}},
                        [&](Inputs x) { return conv(x[0], x[1], padded(stride), 2); });
  }
}

TEST(Kernels, Pools) {
  expect_as_in_double({{2, 7, 9, 9}}, [](Inputs x) { return max_pool(x[0], {3, 3}, padded(2)); });
  expect_as_in_double({{2, 7, 9, 9}}, [](Inputs x) { return avg_pool(x[0], {3, 3}, padded(2), false); });
}

TEST(Kernels, Rows) {
  expect_as_in_double({{13, 101}},
                      [](Inputs x) { return gelu(log_softmax(x[0], 1) + x[0], false) + softmax(x[0], 1); });
  expect_as_in_double({{13, 101}, {101}, {101}},
                      [](Inputs x) { return layer_norm(x[0], x[1], x[2], 1, 1e-5); });
  expect_as_in_double({{4, 9, 5, 5}, {9}, {9}},
                      [](Inputs x) { return batch_norm_training(x[0], x[1], x[2], 1e-5)[0]; });
}

TEST(Kernels, AttentionAndRecurrence) {
  expect_as_in_double({{2, 3, 29, 8}, {2, 3, 31, 8}, {2, 3, 31, 8}},
                      [](Inputs x) { return attention(x[0], x[1], x[2], {}, 0.3); });
  expect_as_in_double({{5, 3, 4}, {3, 7}, {3, 7}, {28, 4}, {28, 7}, {28}},
                      [](Inputs x) { return lstm(x[0], x[1], x[2], x[3], x[4], x[5], false)[0]; });
}

TEST(Kernels, FusedFormulas) {
  expect_as_in_double({{37, 53}, {53}}, [](Inputs x) {
    const Tensor mixed = exp(x[0]) * sin(x[1]) + erf(x[0] * x[1]) + log1p(square(x[0])) + sigmoid(x[1]);
    return sum(mixed, {0}, true) + amax(swapaxes(mixed, 0, 1), {1}, false);
  });
}

}  // namespace
}  // namespace ascus
