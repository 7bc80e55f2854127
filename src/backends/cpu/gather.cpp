#include <cstring>

#include "backends/cpu/balance.h"
#include "backends/cpu/instructions.h"
#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// The indexed tensor seen as [planes, length, run], and what is picked as [planes, picks, run].
struct Geometry {
  Geometry(const Indexing& how, const Shape& shape, const Shape& indices)
      : indexing(how),
        planes(element_count(shape.slice(0, how.axis))),
        planes_per_batch(element_count(shape.slice(how.batch_dims, how.axis))),
        length(shape[how.axis]),
        run(element_count(shape.slice(how.axis + 1, shape.size()))),
        picks(element_count(indices.slice(how.batch_dims, indices.size()))) {}

  /// Calls `visit` with the offsets of one run in the indexed tensor and in the picked one, for picks [first,
  /// last).
  template <class Visit>
  void for_each_run(const std::int64_t* indices, std::int64_t first, std::int64_t last, Visit visit) const {
    // Copies, which the compiler knows that `visit` does not write.
    const std::int64_t size = length;
    const std::int64_t width = run;
    const std::int64_t lowest = indexing.allows_negative ? -length : 0;
    for (std::int64_t item = first; item < last;) {
      const std::int64_t plane = item / picks;
      const std::int64_t* index = indices + plane / planes_per_batch * picks + item % picks;
      for (const std::int64_t end = std::min(last, (plane + 1) * picks); item < end; ++item, ++index) {
        if (*index >= size || *index < lowest) refuse(*index);
        visit((plane * size + *index + (*index < 0 ? size : 0)) * width, item * width);
      }
    }
  }

  [[noreturn, gnu::noinline]] void refuse(std::int64_t index) const {
    throw IndexError("index {} is out of range for axis {}, which has size {}", index, indexing.axis, length);
  }

  Indexing indexing;
  std::int64_t planes;
  std::int64_t planes_per_batch;
  std::int64_t length;
  std::int64_t run;
  std::int64_t picks;
};

using RunFunction = void (*)(std::byte* to, const std::byte* from, std::int64_t count);

/// With `Opcode::Input`, the source replaces the target.
template <class T, Opcode Op>
void move_run(std::byte* to, const std::byte* from, std::int64_t count) {
  T* const target = elements<T>(to);
  const T* const source = reinterpret_cast<const T*>(from);
  for (std::int64_t i = 0; i < count; ++i) {
    if constexpr (Op == Opcode::Input) {
      target[i] = source[i];
    } else {
      target[i] = convert_element<T>(
          combine<Op>(convert_element<LaneOf<T>>(target[i]), convert_element<LaneOf<T>>(source[i])));
    }
  }
}

RunFunction mover(DType dtype, ScatterMode mode) {
  return visit_numeric(dtype, [&]<class T>() -> RunFunction {
    if constexpr (!kIsComplex<T>) {
      if (mode == ScatterMode::Max) return move_run<T, Opcode::Max>;
      if (mode == ScatterMode::Min) return move_run<T, Opcode::Min>;
    }
    if (mode == ScatterMode::Multiply) return move_run<T, Opcode::Multiply>;
    return mode == ScatterMode::Add ? move_run<T, Opcode::Add> : move_run<T, Opcode::Input>;
  });
}

/// Gives `build` a function that moves one run, from and to offsets in elements. A lone element of the
/// commonest kinds is moved inline, since a call would cost several times the move.
template <class Build>
KernelPtr with_mover(DType dtype, ScatterMode mode, std::int64_t run, const Build& build) {
  const auto lone = [&]<class T, Opcode Op>() {
    return build([](std::byte* to, std::int64_t target, const std::byte* from, std::int64_t source) {
      constexpr std::int64_t kItem = sizeof(T);
      move_run<T, Op>(to + target * kItem, from + source * kItem, 1);
    });
  };
  if (run == 1 && dtype == DType::Float32) {
    if (mode == ScatterMode::Replace) return lone.template operator()<float, Opcode::Input>();
    if (mode == ScatterMode::Add) return lone.template operator()<float, Opcode::Add>();
  }
  if (run == 1 && dtype == DType::Int64 && mode == ScatterMode::Replace)
    return lone.template operator()<std::int64_t, Opcode::Input>();
  return build([move = mover(dtype, mode), item = itemsize(dtype), run](
                   std::byte* to, std::int64_t target, const std::byte* from, std::int64_t source) {
    move(to + target * item, from + source * item, run);
  });
}

/// Copies its first input to its output, unless they are one buffer, and then patches that.
class Patch final : public Kernel {
 public:
  using Edit = std::function<void(std::byte* const* operands)>;

  Patch(const Lowering& lowering, Edit edit)
      : output_(lowering.inputs.size()),
        has_same_layout_(same_strides(lowering.outputs[0].type.shape, lowering.inputs[0].strides,
                                      lowering.outputs[0].strides)),
        copy_(copier(lowering.inputs[0], lowering.outputs[0])),
        edit_(std::move(edit)) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    const std::array ends{operands[0], operands[output_]};
    if (ends[0] != ends[1]) copy_->run(ends.data(), nullptr);
    edit_(operands);
  }
  bool may_overwrite(std::size_t input, std::size_t /*output*/) const override {
    return input == 0 && has_same_layout_;
  }

 private:
  std::size_t output_;
  bool has_same_layout_;
  KernelPtr copy_;
  Edit edit_;
};

/// Adds in Float32 and rounds each sum once, since a half stops growing after a few hundred additions.
template <class Half>
void add_halves(const Geometry& geometry, std::byte* const* operands) {
  parallel_for(geometry.planes, grain_for(geometry.picks * (geometry.run + 8)),
               [&](std::int64_t first, std::int64_t last) {
                 std::vector<std::pair<std::int64_t, std::int64_t>> moves;
                 geometry.for_each_run(
                     elements<std::int64_t>(operands[1]), first * geometry.picks, last * geometry.picks,
                     [&](std::int64_t indexed, std::int64_t picked) { moves.emplace_back(indexed, picked); });
                 std::ranges::sort(moves);
                 std::vector<float> sums(geometry.run);
                 for (auto move = moves.begin(); move != moves.end();) {
                   const std::int64_t indexed = move->first;
                   Half* const target = elements<Half>(operands[3]) + indexed;
                   std::transform(target, target + geometry.run, sums.begin(), convert_element<float, Half>);
                   for (; move != moves.end() && move->first == indexed; ++move) {
                     const Half* const source = elements<Half>(operands[2]) + move->second;
                     for (std::int64_t i = 0; i < geometry.run; ++i)
                       sums[i] += convert_element<float>(source[i]);
                   }
                   std::ranges::transform(sums, target, convert_element<Half, float>);
                 }
               });
}

/// Copies one operand into a box of another.
struct BoxCopy {
  BoxCopy(const Operand& part, const Operand& whole, const Box& box) {
    if (element_count(part.type.shape) == 0) return;
    const Placement placement = box.place(whole.strides);
    offset = placement.offset * itemsize(whole.type.dtype);
    kernel = copier(part, {part.type, placement.strides});
  }

  void operator()(std::byte* part, std::byte* whole) const {
    const std::array ends{part, whole + offset};
    if (kernel) kernel->run(ends.data(), nullptr);
  }

  KernelPtr kernel;
  std::int64_t offset = 0;
};

/// Joins parts that each give a long run to every one of many rows. It writes the result in order, which is
/// about twice as fast as a pass for each part. Null for any other parts.
KernelPtr row_joiner(const Operands& parts, const Operand& output, std::size_t axis) {
  constexpr std::int64_t kShortestRunBytes = 256;
  constexpr std::int64_t kFewestRows = 16;
  const Shape& shape = output.type.shape;
  // The stride of an axis with one index says nothing about the others.
  if (shape[axis] < 2) return nullptr;
  const Axes order = memory_order(output.strides);
  std::vector<std::int64_t> runs;
  for (const auto& [type, strides] : parts) {
    runs.push_back(type.shape[axis] * output.strides[axis] * itemsize(type.dtype));
    if (type.dtype != output.type.dtype || runs.back() < kShortestRunBytes ||
        !same_strides(type.shape, strides, dense_strides(type.shape, order))) {
      return nullptr;
    }
  }
  const std::int64_t width = shape[axis] * output.strides[axis];
  const std::int64_t rows = element_count(shape) / width;
  if (rows < kFewestRows) return nullptr;
  return make_kernel([runs = std::move(runs), rows, width, pitch = width * itemsize(output.type.dtype)](
                         std::byte* const* operands, std::byte* /*scratch*/) {
    balanced_for(rows, grain_for(width / 2), [&](std::int64_t first, std::int64_t last) {
      std::byte* to = operands[runs.size()] + first * pitch;
      for (std::int64_t row = first; row < last; ++row) {
        for (std::size_t i = 0; i < runs.size(); to += runs[i++])
          std::memcpy(to, operands[i] + row * runs[i], runs[i]);
      }
    });
  });
}

}  // namespace

KernelPtr lower(const Gather& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Geometry geometry(primitive.indexing, lowering.inputs[0].type.shape, lowering.inputs[1].type.shape);
  const DType dtype = lowering.outputs[0].type.dtype;
  return with_mover(dtype, ScatterMode::Replace, geometry.run, [&](auto move) {
    return make_kernel([geometry, move](std::byte* const* operands, std::byte* /*scratch*/) {
      const auto pick = [move, to = operands[2], from = operands[0]](
                            std::int64_t indexed, std::int64_t picked) { move(to, picked, from, indexed); };
      parallel_for(geometry.planes * geometry.picks, grain_for(geometry.run + 1),
                   [&](std::int64_t first, std::int64_t last) {
                     geometry.for_each_run(elements<std::int64_t>(operands[1]), first, last, pick);
                   });
    });
  });
}

KernelPtr lower(const Scatter& primitive, Lowering& lowering) {
  Strides any_strides = lowering.inputs[0].strides;
  require_layout(lowering, contiguous_strides);
  lowering.inputs[0].strides = std::move(any_strides);
  const Geometry geometry(primitive.indexing, lowering.inputs[0].type.shape, lowering.inputs[1].type.shape);
  const DType dtype = lowering.outputs[0].type.dtype;
  if (is_half(dtype) && primitive.mode == ScatterMode::Add) {
    const auto add = dtype == DType::Float16 ? add_halves<Float16> : add_halves<BFloat16>;
    return std::make_shared<Patch>(lowering,
                                   [geometry, add](std::byte* const* operands) { add(geometry, operands); });
  }
  return with_mover(dtype, primitive.mode, geometry.run, [&](auto move) -> KernelPtr {
    return std::make_shared<Patch>(lowering, [geometry, move](std::byte* const* operands) {
      const auto update = [move, to = operands[3], from = operands[2]](
                              std::int64_t indexed, std::int64_t picked) { move(to, indexed, from, picked); };
      // Indices may repeat, so one plane is never shared between threads.
      parallel_for(geometry.planes, grain_for(geometry.picks * (geometry.run + 1)),
                   [&](std::int64_t first, std::int64_t last) {
                     geometry.for_each_run(elements<std::int64_t>(operands[1]), first * geometry.picks,
                                           last * geometry.picks, update);
                   });
    });
  });
}

KernelPtr lower(const UpdateSlice& primitive, Lowering& lowering) {
  Operand& output = lowering.outputs[0];
  const bool has_own_layout = !repeats_elements(output.type.shape, lowering.inputs[0].strides);
  output.strides = laid_out_like(output.type.shape, lowering.inputs[has_own_layout ? 0 : 1]);
  return std::make_shared<Patch>(
      lowering, [copy = BoxCopy(lowering.inputs[1], output, primitive.box)](std::byte* const* operands) {
        copy(operands[1], operands[2]);
      });
}

KernelPtr lower(const Concatenate& primitive, Lowering& lowering) {
  Operand& output = lowering.outputs[0];
  output.strides = laid_out_like(output.type.shape, lowering.inputs[0]);
  if (KernelPtr kernel = row_joiner(lowering.inputs, output, primitive.axis)) return kernel;
  std::vector<BoxCopy> copies;
  Dim start = 0;
  for (const Operand& part : lowering.inputs) {
    Box box = Box::whole(part.type.shape);
    box.starts[primitive.axis] = std::exchange(start, start + box.sizes[primitive.axis]);
    copies.emplace_back(part, output, box);
  }
  return make_kernel([copies = std::move(copies)](std::byte* const* operands, std::byte* /*scratch*/) {
    for (std::size_t i = 0; i < copies.size(); ++i) copies[i](operands[i], operands[copies.size()]);
  });
}

}  // namespace ascus::cpu
