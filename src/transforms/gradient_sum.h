#pragma once

#include <vector>

#include "ops/view.h"

namespace ascus {

/// The gradient of one value, as its contributions arrive. Those of slices wait until the sum is needed:
/// slices often tile their operand, and then one concatenation does the work of many padded copies.
class GradientSum {
 public:
  void add(const Tensor& gradient);
  /// Adds the cotangent of a slice of a value of type `whole`.
  void add(const Type& whole, const Box& box, const Tensor& cotangent);

  /// Absent if nothing was added.
  Tensor total();

 private:
  struct Piece {
    Box box;
    Tensor gradient;
  };

  Tensor concatenated();

  Tensor total_;
  Type whole_;
  std::vector<Piece> pieces_;
  Dim held_ = 0;  ///< The elements in the pieces.
};

}  // namespace ascus
