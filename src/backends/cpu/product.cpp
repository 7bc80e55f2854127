// The kernels of single Float32 products: plain, with a bias or a total to add to, or with an epilogue.

#include "backends/cpu/composites.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/tile_kernel.h"
#include "core/signature.h"
#include "core/strides.h"

namespace ascus::cpu {
namespace {

/// A matrix without its address. Only one with neither contiguous rows nor contiguous columns is copied.
Matrix layout_of(Operand& operand) {
  const Shape& shape = operand.type.shape;
  // The stride of an axis of size one is ours to choose.
  const Matrix given{nullptr, shape[0] == 1 ? std::int64_t{shape[1]} : operand.strides[0],
                     shape[1] == 1 ? 1 : operand.strides[1]};
  if (given.down == 1 || given.across == 1) return given;
  operand.strides = contiguous_strides(shape);
  return {nullptr, shape[1], 1};
}

Matrix at_address(Matrix layout, const float* data) { return {data, layout.down, layout.across}; }

/// What a kernel does, in terms of the positions of its operands. The factors are the first two.
struct Recipe {
  Recipe(Lowering& lowering, bool transposed)
      : a(layout_of(lowering.inputs[0])), b(layout_of(lowering.inputs[1])), result(lowering.inputs.size()) {
    const Shape& left = lowering.inputs[0].type.shape;
    size = {left[0], lowering.inputs[1].type.shape[transposed ? 0 : 1], left[1]};
    if (transposed) b = b.transposed();
    for (Operand& output : lowering.outputs) output.strides = contiguous_strides(output.type.shape);
  }

  /// Adds the third operand: a row, or a whole matrix.
  void add_base(Operand& operand) {
    operand.strides = contiguous_strides(operand.type.shape);
    base_pitch = operand.type.rank() == 2 ? size.n : 0;
  }

  GemmSize size{};
  Matrix a;
  Matrix b;
  std::optional<std::int64_t> base_pitch;
  std::size_t result;
  RegionFunction epilogue;
  bool is_packed = false;
};

class ProductKernel final : public Kernel {
 public:
  explicit ProductKernel(Recipe recipe) : recipe_(std::move(recipe)) {
    if (!recipe_.is_packed && gains_from_packing_ahead(recipe_.size, recipe_.a, recipe_.b)) offer_packing();
  }

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    const FloatOperands at{operands};
    const Target c{at[recipe_.result], recipe_.size.n, recipe_.base_pitch ? at[2] : nullptr,
                   recipe_.base_pitch.value_or(0)};
    const auto finish = [&](const Region& region) {
      if (recipe_.epilogue) recipe_.epilogue(operands, region);
    };
    const Matrix a = at_address(recipe_.a, at[0]);
    if (recipe_.is_packed) {
      multiply_packed(recipe_.size, a, packed_at(at[1], recipe_.size.k), c, finish);
    } else {
      multiply(recipe_.size, a, at_address(recipe_.b, at[1]), c, finish);
    }
  }

  bool may_overwrite(std::size_t input, std::size_t /*output*/) const override {
    return input == 2 && recipe_.base_pitch == recipe_.size.n;
  }
  const Preparation* preparation() const override { return preparation_ ? &*preparation_ : nullptr; }

 private:
  void offer_packing() {
    const GemmSize size = recipe_.size;
    Signature format;
    format.add(Dot(false));
    format.add(Ints{size.k, size.n, recipe_.b.down, recipe_.b.across});
    Recipe packed = recipe_;
    packed.is_packed = true;
    const auto produce = [size, b = recipe_.b](FloatOperands at) {
      pack(at_address(b, at[0]), size.k, size.n, at[1]);
    };
    preparation_ = {1, std::move(format), packed_size(size.k, size.n) * std::int64_t{sizeof(float)},
                    float_kernel(produce), std::make_shared<ProductKernel>(std::move(packed))};
  }

  Recipe recipe_;
  std::optional<Preparation> preparation_;
};

Recipe recipe_for(const Primitive& product, Lowering& lowering) {
  const auto* const dot = dynamic_cast<const Dot*>(&product);
  Recipe recipe(lowering, dot == nullptr || dot->transposed);
  if (dot == nullptr) recipe.add_base(lowering.inputs[2]);
  return recipe;
}

/// For operands that are row-major.
RegionFunction lower_epilogue(const Primitive& epilogue, Lowering operands, GemmSize size) {
  if (const auto* const gelu = dynamic_cast<const Gelu*>(&epilogue)) return on_regions(*gelu, size.n);
  if (const auto* const gradient = dynamic_cast<const GeluGradient*>(&epilogue))
    return on_regions(*gradient, size.n);
  Fused flat = dynamic_cast<const Fused&>(epilogue);
  flat.domain = {size.m, size.n};
  for (Fused::Output& output : flat.outputs) output.type.shape = flat.domain;
  for (Operands* group : {&operands.inputs, &operands.outputs}) {
    for (auto& [type, strides] : *group) {
      const Dim columns = type.shape.empty() ? Dim(1) : type.shape.back();
      type.shape = {element_count(type.shape) / columns, columns};
      strides = contiguous_strides(type.shape);
    }
  }
  return [kernel = std::make_shared<TileKernel>(flat, operands)](
             std::byte* const* addresses, const Region& region) { kernel->run_region(addresses, region); };
}

}  // namespace

KernelPtr lower_float_product(const Dot& primitive, Lowering& lowering) {
  return std::make_shared<ProductKernel>(recipe_for(primitive, lowering));
}

KernelPtr lower(const Dense& composite, Lowering& lowering) {
  return std::make_shared<ProductKernel>(recipe_for(composite, lowering));
}

KernelPtr lower(const AddDot& primitive, Lowering& lowering) {
  Recipe recipe(lowering, primitive.transposed);
  recipe.add_base(lowering.inputs[2]);
  return std::make_shared<ProductKernel>(std::move(recipe));
}

KernelPtr lower(const FinishedProduct& primitive, Lowering& lowering) {
  Recipe recipe = recipe_for(*primitive.product, lowering);
  // A product that is not kept waits in the first result, until the epilogue replaces it.
  const std::size_t results = lowering.outputs.size() - (primitive.keeps_product ? 1 : 0);
  if (primitive.keeps_product) recipe.result += results;
  Lowering pointwise;
  std::vector<std::size_t> positions;
  for (const std::optional<std::size_t>& read : primitive.reads) {
    if (read) lowering.inputs[*read].strides = contiguous_strides(lowering.inputs[*read].type.shape);
    pointwise.inputs.push_back(read ? lowering.inputs[*read]
                                    : lowering.outputs[recipe.result - lowering.inputs.size()]);
    positions.push_back(read.value_or(recipe.result));
  }
  for (std::size_t i = 0; i < results; ++i) {
    pointwise.outputs.push_back(lowering.outputs[i]);
    positions.push_back(lowering.inputs.size() + i);
  }
  recipe.epilogue = [positions, finish = lower_epilogue(*primitive.epilogue, pointwise, recipe.size)](
                        std::byte* const* operands, const Region& region) {
    SmallVector<std::byte*, 16> addresses;
    for (const std::size_t position : positions) addresses.push_back(operands[position]);
    finish(addresses.data(), region);
  };
  return std::make_shared<ProductKernel>(std::move(recipe));
}

}  // namespace ascus::cpu
