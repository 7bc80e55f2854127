#include "ops/diagonal.h"

#include <algorithm>

#include "core/backend.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/view.h"

namespace ascus {
namespace {

/// The main diagonal of square matrices.
class Diagonal final : public View {
 public:
  std::string_view name() const override { return "diagonal"; }
  Types infer(Inputs inputs) const override {
    return {{inputs[0].dtype(), inputs[0].shape().slice(0, inputs[0].rank() - 1)}};
  }

  std::optional<Placement> place(const Shape& /*from*/, const Strides& strides,
                                 std::size_t /*index*/) const override {
    Placement placement{strides.slice(0, strides.size() - 1)};
    placement.strides.back() += strides.back();
    return placement;
  }

  Tensors vjp(const Backward& backward) const override {
    return {with_diagonal(zeros_like(backward.inputs[0]), backward.cotangent(), 0)};
  }
  Tensors batch(const Batch& batch) const override { return ascus::bind(*this, batch.inputs); }
};

/// The square whose main diagonal is the wanted one.
Box square_around(const Tensor& x, std::int64_t offset) {
  if (x.rank() < 2) throw ValueError("diagonal: needs at least two axes, but got {}", x.type());
  const std::int64_t row = x.rank() - 2;
  const std::int64_t column = row + 1;
  Box box = Box::whole(x.shape());
  if (offset >= x.dim(column) || offset <= 0 - x.dim(row)) {
    box.sizes[row] = box.sizes[column] = 0;
    return box;
  }
  box.starts[offset < 0 ? row : column] = std::abs(offset);
  box.sizes[row] = box.sizes[column] =
      std::min(x.dim(row) - box.starts[row], x.dim(column) - box.starts[column]);
  return box;
}

}  // namespace

Tensor diagonal(const Tensor& x, std::int64_t offset) {
  return apply<Diagonal>({slice(x, square_around(x, offset))});
}

Tensor with_diagonal(const Tensor& x, const Tensor& values, std::int64_t offset) {
  const Box square = square_around(x, offset);
  const std::int64_t row = x.rank() - 2;
  const std::int64_t columns = x.dim(row + 1);
  Shape flat = x.shape().slice(0, row + 1);
  flat.back() *= columns;
  Box line = Box::whole(flat);
  line.starts.back() = square.starts[row] * columns + square.starts[row + 1];
  line.sizes.back() = square.sizes[row];
  line.steps.back() = columns + 1;
  return reshape(update_slice(reshape(x, flat), line, values), x.shape());
}

Tensor eye(std::int64_t rows, std::int64_t columns, DType dtype) {
  Tensor matrix = full({dtype, {rows, columns}}, false);
  if (matrix.size() == 0) return matrix;
  if (is_followed(matrix)) return with_diagonal(matrix, constant({dtype, {}}, true), 0);
  const Tensor line = diagonal(matrix, 0);
  copy_into(line, constant(line.type(), true));
  return matrix;
}

}  // namespace ascus
