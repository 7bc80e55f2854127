#include <array>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dividing.h"
#include "ops/widened.h"
#include "ops/window_family.h"

namespace ascus {
namespace {

using Role = Conv::Role;
constexpr std::array kRoles{Role::Input, Role::Weight, Role::Output};

/// Input, weight and output.
using Triple = std::array<Tensor, 3>;

Tensor solve_for(Role role, const Shape& shape, const Triple& known, const Sliding& sliding, Dim groups) {
  const Tensor& first = known[role == Role::Input ? 1 : 0];
  const Tensor& second = known[role == Role::Output ? 1 : 2];
  if (first.size() == 0 || second.size() == 0) return full({first.dtype(), shape}, false);
  return multiply_by(std::make_shared<Conv>(role, shape, sliding, groups), first, second);
}

void check_operands(const Tensor& x, const Tensor& weight) {
  if (x.dtype() != weight.dtype() || !is_floating(x.dtype())) {
    throw TypeError(
        "conv: the input {} and the weight {} must have the same floating dtype. Convert one with astype().",
        x.type(), weight.type());
  }
  if (weight.rank() < 3)
    throw ValueError("conv: the weight must be [out, in, window...], but is {}", weight.type());
}

}  // namespace

std::string_view Conv::name() const {
  if (role == Role::Output) return "conv";
  return role == Role::Input ? "conv_input_gradient" : "conv_weight_gradient";
}

Attributes Conv::attributes() const {
  Attributes all = sliding.attributes();
  all.append(Attributes{{"groups", groups}, {"shape", shape}});
  return all;
}

Tensors Conv::vjp(const Backward& backward) const {
  const std::array<Tensor, 3> by_position{backward.inputs[0], backward.inputs[1], backward.cotangent()};
  const Triple known{by_position[position(Role::Input)], by_position[position(Role::Weight)],
                     by_position[position(Role::Output)]};
  Tensors gradients(2);
  for (const Role other : kRoles) {
    const std::size_t i = position(other);
    if (other != role && backward.wanted[i]) {
      gradients[i] = solve_for(other, backward.inputs[i].shape(), known, sliding, groups);
    }
  }
  return gradients;
}

Tensors Conv::batch(const Batch& batch) const {
  // Items that share a weight are just more images. Otherwise each item is a set of groups.
  const bool shares_weight = role != Role::Weight && !batch.mapped[position(Role::Weight)];
  const auto joined_axis = [&](Role of) -> std::size_t {
    return shares_weight || of == Role::Weight ? 0 : 1;
  };
  const Tensors operands = all_mapped(batch);
  Triple known;
  for (const Role other : kRoles) {
    if (other == role) continue;
    const std::size_t axis = joined_axis(other);
    known[static_cast<std::size_t>(other)] =
        shares_weight && other == Role::Weight
            ? batch.inputs[position(other)]
            : merge_axes(moveaxis(operands[position(other)], 0, static_cast<std::int64_t>(axis)), axis);
  }
  const std::size_t axis = joined_axis(role);
  Shape joined = shape;
  joined[axis] *= batch.size;
  const Tensor result = solve_for(role, joined, known, sliding, shares_weight ? groups : groups * batch.size);
  return {moveaxis(unmerge_axis(result, axis, batch.size, shape[axis]), static_cast<std::int64_t>(axis), 0)};
}

Tensor conv(const Tensor& x, const Tensor& weight, const Sliding& sliding, Dim groups) {
  check_operands(x, weight);
  const Shape positions = sliding.positions(x.type(), spatial_axes(weight.shape()), "conv");
  if (groups < 1 || weight.dim(0) % groups != 0) {
    throw ValueError("conv: {} output channels cannot be split into {} groups", weight.dim(0), groups);
  }
  if (x.dim(1) != weight.dim(1) * groups) {
    throw ValueError("conv: the weight {} in {} group(s) takes {} input channels, but the input {} has {}",
                     weight.type(), groups, weight.dim(1) * groups, x.type(), x.dim(1));
  }
  const Shape shape = image_shape(x.dim(0), weight.dim(0), positions);
  return solve_for(Role::Output, shape, {x, weight}, sliding, groups);
}

Tensor conv_transpose(const Tensor& x, const Tensor& weight, const Shape& spatial, const Sliding& sliding,
                      Dim groups) {
  constexpr std::string_view kName = "conv_transpose";
  check_operands(x, weight);
  if (x.rank() != weight.rank() || x.dim(1) != weight.dim(0) || groups < 1 || weight.dim(0) % groups != 0) {
    throw ValueError(
        "{}: in {} group(s) the weight must be [in, out / groups, window...], but is {} for the input {}",
        kName, groups, weight.type(), x.type());
  }
  const Type result{compute_type(x.dtype()), image_shape(x.dim(0), weight.dim(1) * groups, spatial)};
  check_addressable(result);
  if (const Shape positions = sliding.positions(result, spatial_axes(weight.shape()), kName);
      positions != spatial_axes(x.shape())) {
    throw ValueError("{}: a result of shape {} has {} window positions, but the input is {}", kName,
                     result.shape, positions, x.type());
  }
  return solve_for(Role::Input, result.shape, {Tensor(), weight, x}, sliding, groups);
}

std::optional<Division> Conv::divide(Inputs inputs, const Types& /*results*/) const {
  enum : std::uint8_t { kImages, kOutputs, kInputs };
  const std::array shapes{inputs[0].shape(), inputs[1].shape(), shape};
  std::array<Ints, 3> factors;
  factors.fill(Ints(shape.size(), Division::kWhole));
  const auto label = [&](Role of, std::size_t axis, std::int64_t factor) {
    factors[position(of)][axis] = factor;
  };
  label(Role::Input, 0, kImages);
  label(Role::Output, 0, kImages);
  // In a depthwise convolution, each input channel goes with its own outputs.
  if (groups == 1 || groups == shapes[position(Role::Input)][1]) {
    label(Role::Weight, 0, kOutputs);
    label(Role::Output, 1, kOutputs);
    label(Role::Input, 1, groups == 1 ? kInputs : kOutputs);
    label(Role::Weight, 1, kInputs);
  }
  const Shape& weight = shapes[position(Role::Weight)];
  const double flops = 2 * static_cast<double>(element_count(shapes[position(Role::Output)])) *
                       static_cast<double>(element_count(weight.slice(1, weight.size())));
  return Division{.operands = {factors[0], factors[1]}, .results = {factors[2]}, .flops = flops};
}

PrimitivePtr Conv::for_slices(const Slices& slices) const {
  const std::array shapes{slices.inputs[0].shape(), slices.inputs[1].shape(), slices.results[0].shape};
  return std::make_shared<Conv>(role, shapes[2], sliding,
                                shapes[position(Role::Input)][1] / shapes[position(Role::Weight)][1]);
}

Tensors Conv::apply_to(const Slices& slices) const { return ascus::bind(*for_slices(slices), slices.inputs); }

}  // namespace ascus
