#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "api/initialize.h"
#include "core/error.h"
#include "graph/simplify.h"
#include "graph/verifier.h"
#include "graph/whole_graph.h"
#include "ops/elementwise.h"
#include "ops/neural.h"
#include "ops/view.h"

namespace ascus {
namespace {

using Names = std::vector<std::string_view>;

Tensor example() {
  const std::array<float, 6> elements{1, -2, 3, 0.5, 0, -1};
  return Tensor::copy_of(elements.data(), {DType::Float32, {1, 2, 3}});
}

Graph traced(Tensor (*function)(const Tensor&)) {
  initialize();
  return trace([&](Inputs inputs) { return Tensors{function(inputs[0])}; }, Tensors{example()});
}

Names primitives_of(const Graph& graph) {
  Names names;
  for (const Node& node : graph.nodes) {
    if (node.primitive) names.push_back(node.primitive->name());
  }
  return names;
}

/// Rewrites the graph, and checks that the new one is valid and computes the same.
Graph checked_rewrite(const Graph& graph, const Rewrite& how) {
  Graph rewritten = rewrite(graph, how);
  verify(rewritten);
  const Tensor before = replay(graph, Tensors{example()})[0].packed();
  const Tensor after = replay(rewritten, Tensors{example()})[0].packed();
  EXPECT_EQ(after.type(), before.type());
  for (int i = 0; i < 6; ++i) EXPECT_FLOAT_EQ(after.data<float>()[i], before.data<float>()[i]);
  return rewritten;
}

class Verifier : public testing::Test {
 protected:
  void expect_complaint(std::string_view part) const {
    try {
      verify(graph);
      ADD_FAILURE() << "the graph was accepted";
    } catch (const RuntimeError& error) {
      EXPECT_NE(std::string_view(error.what()).find(part), std::string_view::npos) << error.what();
    }
  }

  Graph graph = traced([](const Tensor& x) { return sin(exp(x)); });
};

TEST_F(Verifier, AcceptsATrace) { EXPECT_NO_THROW(verify(graph)); }

TEST_F(Verifier, RejectsAUseBeforeItsDefinition) {
  graph.nodes[1].inputs[0] = {2, 0};
  expect_complaint("not defined");
}

TEST_F(Verifier, RejectsAResultThatANodeLacks) {
  graph.outputs[0].index = 1;
  expect_complaint("not defined");
}

TEST_F(Verifier, RejectsAnInputListedTwiceOrNever) {
  graph.inputs.push_back(graph.inputs[0]);
  expect_complaint("2 times");
  graph.inputs.clear();
  expect_complaint("0 times");
}

TEST_F(Verifier, RejectsAWrongType) {
  graph.nodes[2].types[0].dtype = DType::Float64;
  expect_complaint("shape rule");
}

/// -(-x) = x
Tensor cancel_negations(const Match& match) {
  const auto inner = match.producer<Primitive>(match.inputs[0]);
  return match.primitive.name() == "negative" && inner && inner->name() == "negative" ? inner.inputs[0]
                                                                                      : Tensor();
}

TEST(Rewriter, SharesEqualWork) {
  const Graph graph = traced([](const Tensor& x) { return exp(x) + exp(x); });
  EXPECT_EQ(primitives_of(checked_rewrite(graph, {})), (Names{"exp", "add"}));
}

TEST(Rewriter, TellsPrimitivesApartByTheirSettings) {
  const Graph graph = traced([](const Tensor& x) { return softmax(x, 1) - softmax(x, 2); });
  EXPECT_EQ(primitives_of(checked_rewrite(graph, {})).size(), 3U);
}

TEST(Rewriter, ReachesAFixedPointInOnePassOverADeepGraph) {
  const Graph graph = traced([](const Tensor& x) {
    Tensor y = exp(x);
    for (int i = 0; i < 20'000; ++i) y = -y;
    return y;
  });
  const std::array rules{Rule{"cancel-negations", cancel_negations}};
  EXPECT_EQ(primitives_of(checked_rewrite(graph, {rules})), Names{"exp"});
}

TEST(Rewriter, DecomposesOnlyTheCompositesThatAreDeclined) {
  const Graph graph = traced([](const Tensor& x) { return gelu(softmax(x, -1), true); });
  const auto keeps_gelu = [](const Composite& composite, Inputs) { return composite.name() == "gelu"; };
  const Names names = primitives_of(checked_rewrite(graph, {{}, keeps_gelu}));
  EXPECT_EQ(std::ranges::count(names, "softmax"), 0);
  EXPECT_EQ(names.back(), "gelu");
}

TEST(Rewriter, StopsARuleThatFeedsItself) {
  const auto commute = [](const Match& match) {
    return match.primitive.name() == "add" ? match.inputs[1] + match.inputs[0] : Tensor();
  };
  const std::array rules{Rule{"commute", commute}};
  const Graph graph = traced([](const Tensor& x) { return x + exp(x); });
  EXPECT_EQ(primitives_of(checked_rewrite(graph, {rules})), (Names{"exp", "add"}));
}

TEST(Rewriter, RefusesARuleThatChangesAType) {
  const std::array rules{Rule{"drop-anything", [](const Match& match) { return match.inputs[0]; }}};
  EXPECT_THROW(rewrite(traced([](const Tensor& x) { return reshape(x, {6}); }), {rules}), Error);
}

TEST(Rewriter, MergesViewsAndDropsUnitFactors) {
  const Graph graph =
      traced([](const Tensor& x) { return transpose(transpose(x, {1, 2, 0}) * 1.0, {1, 0, 2}); });
  EXPECT_EQ(primitives_of(checked_rewrite(graph, {simplification_rules()})), Names{"transpose"});
}

}  // namespace
}  // namespace ascus
