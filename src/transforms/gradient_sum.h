#pragma once

#include <vector>

#include "ops/gather_family.h"
#include "ops/view.h"

namespace ascus {

/// The gradient of one value, as its contributions arrive. Those of its parts wait until the sum is needed.
/// Slices often tile their operand, and then one concatenation does the work of many padded copies. Gathered
/// rows stay rows, and are added to the rest by one scatter.
class GradientSum {
 public:
  void add(const Tensor& gradient);
  /// Adds the cotangent of a slice of a value of type `whole`.
  void add(const Type& whole, const Box& box, const Tensor& cotangent);
  /// Adds the cotangent of what `indices` gathered from it, with no batch axes.
  void add(const Type& whole, const Indexing& indexing, const Tensor& indices, const Tensor& cotangent);

  /// Absent if nothing was added.
  Tensor total();

 private:
  struct Piece {
    Box box;
    Tensor gradient;
  };

  void hold(const Type& whole, const Tensor& cotangent);
  Tensor concatenated();
  void scatter_rows();

  Tensor total_;
  Type whole_;
  std::vector<Piece> pieces_;
  Indexing indexing_;
  Tensors indices_;
  Tensors rows_;
  Dim held_ = 0;  ///< The elements in the pieces and the rows.
};

}  // namespace ascus
