#include <optional>

#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "core/strides.h"
#include "kernel/layouts.h"

namespace ascus::gpu {
namespace {

/// The matrices as a tensor [batch, rows, columns].
Operand spread(const Matrices& matrices, DType dtype, std::int64_t batch, std::int64_t rows,
               std::int64_t columns) {
  const auto [batch_stride, pitch, is_transposed] = matrices;
  return {{dtype, {batch, rows, columns}},
          {batch_stride, is_transposed ? 1 : pitch, is_transposed ? pitch : 1}};
}

Lowering operands_of(const Product& p) {
  return {{spread(p.left, p.dtype, p.batch, p.rows, p.depth),
           spread(p.right, p.dtype, p.batch, p.depth, p.columns)},
          {spread(p.result, p.dtype, p.batch, p.rows, p.columns)}};
}

/// The product as a fused multiplication and sum over [batch, rows, columns, depth].
KernelPtr generated(const Product& product) {
  const Lowering matrices = operands_of(product);
  const auto with_axes = [](Operand operand, std::size_t missing, const Axes& order) {
    operand.type.shape.insert_at(missing, 1);
    operand.strides.insert_at(missing, 0);
    return Operand{{operand.type.dtype, select(operand.type.shape, order)}, select(operand.strides, order)};
  };
  const Axes same = all_axes(4);
  const Operand result = with_axes(matrices.outputs[0], 3, same);
  // The groups of a convolution lie side by side within each row.
  const Axes order = product.result.batch_stride < product.result.pitch ? Axes{1, 0, 2, 3} : same;
  Fused kernel;
  kernel.domain = {product.batch, product.rows, product.columns, product.depth};
  const auto factor = [&](int input) {
    return convert(kernel.program.input(input, product.dtype), compute_type(product.dtype));
  };
  const Scalar left = factor(0);
  kernel.outputs.push_back({(left * factor(1)).index, result.type, Opcode::Add});
  return fused_kernel(
      kernel,
      {{with_axes(matrices.inputs[0], 2, same), with_axes(matrices.inputs[1], 1, {0, 1, 3, 2})}, {result}},
      order);
}

KernelPtr with_bias_added(Product product) {
  product.has_bias = false;
  const Operand result = operands_of(product).outputs[0];
  Fused add;
  add.domain = result.type.shape;
  const Scalar sum = add.program.input(0, product.dtype);
  add.outputs.push_back({(sum + add.program.input(1, product.dtype)).index, result.type, std::nullopt});
  const Operand bias{{product.dtype, {product.columns}}, {1}};
  auto sequence = std::make_shared<Sequence>();
  sequence->add(multiply(product), {0, 1, 3});
  sequence->add(fused_kernel(add, {{result, bias}, {result}}, all_axes(3)), {3, 2, 3});
  return sequence;
}

/// Nothing where BLAS cannot read the operand as it lies.
std::optional<Matrices> as_matrices(const Operand& operand) {
  const Shape& shape = operand.type.shape;
  const std::size_t batch_rank = shape.size() - 2;
  const Shape batch = shape.slice(0, batch_rank);
  const std::optional<Strides> flat =
      reshape_strides(batch, operand.strides.slice(0, batch_rank), {element_count(batch)});
  if (!flat) return std::nullopt;
  const std::int64_t batch_stride = element_count(batch) == 1 ? 0 : (*flat)[0];
  const std::optional<MatrixLayout> matrix = as_matrix(operand);
  if (batch_stride < 0 || !matrix) return std::nullopt;
  return Matrices{batch_stride, matrix->pitch, matrix->transposed};
}

/// Asks for a row-major copy if it must.
Matrices require_matrices(Operand& operand) {
  if (!as_matrices(operand)) operand.strides = contiguous_strides(operand.type.shape);
  return as_matrices(operand).value();
}

Product product_of(Lowering& lowering, bool is_right_transposed) {
  Operand& output = lowering.outputs[0];
  const Shape& shape = output.type.shape;
  output.strides = contiguous_strides(shape);
  const std::int64_t rows = shape[shape.size() - 2];
  const std::int64_t columns = shape.back();
  Product product{output.type.dtype,
                  element_count(shape) / (rows * columns),
                  rows,
                  columns,
                  lowering.inputs[0].type.shape.back(),
                  require_matrices(lowering.inputs[0]),
                  require_matrices(lowering.inputs[1]),
                  {rows * columns, columns}};
  if (is_right_transposed) product.right.is_transposed = !product.right.is_transposed;
  return product;
}

}  // namespace

KernelPtr multiply(const Product& product) {
  if (KernelPtr kernel = gpu().driver().multiply(product, gpu().settings)) return kernel;
  if (product.has_bias) return with_bias_added(product);
  if (is_half(product.dtype)) {
    Product single = product;
    single.dtype = DType::Float32;
    if (KernelPtr kernel = gpu().driver().multiply(single, gpu().settings))
      return in_single(operands_of(product), [&](const Lowering& /*widened*/) { return kernel; });
  }
  return generated(product);
}

KernelPtr lower(const Dot& primitive, Lowering& lowering) {
  return multiply(product_of(lowering, primitive.transposed));
}

KernelPtr lower(const Dense& /*primitive*/, Lowering& lowering) {
  Product product = product_of(lowering, true);
  product.has_bias = true;
  lowering.inputs[2].strides = {1};
  return multiply(product);
}

}  // namespace ascus::gpu
