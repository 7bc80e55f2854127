#pragma once

#include <optional>
#include <vector>

#include "core/graph.h"

namespace ascus {

/// A Float32 product of matrices, and a pointwise kernel that runs on each block of it while that is in
/// cache. The product's inputs come first. The results are the epilogue's, and then the product if it is
/// kept.
struct FinishedProduct final : Source {
  std::string_view name() const override { return "finished_product"; }
  Attributes attributes() const override;
  Types infer(Inputs /*inputs*/) const override { return types; }

  PrimitivePtr product;  ///< A Dot or a Dense.
  PrimitivePtr
      epilogue;  ///< A Fused, a Gelu or a GeluGradient. Its leading axes together are the product's rows.
  /// For each of the epilogue's operands, its position among the inputs; nothing for the product.
  std::vector<std::optional<std::size_t>> reads;
  bool keeps_product = false;
  Types types;
};

/// Joins each product of a fused graph with the pointwise kernel that reads it first.
Graph attach_epilogues(Graph fused);

}  // namespace ascus
