#include <array>

#include "backends/gpu/expressions.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "backends/gpu/source.h"
#include "core/strides.h"
#include "kernel/layouts.h"

namespace ascus::gpu {
namespace {

/// Where a kernel says that it met an index out of range: (the axis plus one, the index).
using Complaint = std::array<std::int64_t, 2>;

/// Gives its kernel a complaint as a last operand, waits, and raises what was written there. That way the
/// error belongs to the user's call, and nothing has been overwritten yet.
class IndexCheck final : public Kernel {
 public:
  IndexCheck(KernelPtr kernel, std::size_t operands, Ints sizes)
      : kernel_(std::move(kernel)), operands_(operands), sizes_(std::move(sizes)) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    // It is all zeros between calls.
    thread_local Block slot;
    Complaint complaint{};
    auto* const bytes = reinterpret_cast<std::byte*>(complaint.data());
    if (slot.data() == nullptr) slot = gpu().receive(bytes, sizeof(Complaint));
    SmallVector<std::byte*, 8> addresses(operands, operands + operands_);
    addresses.push_back(slot.data());
    kernel_->run(addresses.data(), nullptr);
    gpu().submit([&](Queue& queue) { queue.download(bytes, slot.data(), sizeof(Complaint)); });
    if (complaint[0] == 0) return;
    slot = {};
    const std::int64_t axis = complaint[0] - 1;
    throw IndexError("index {} is out of range for axis {}, which has size {}", complaint[1], axis,
                     sizes_[axis]);
  }

 private:
  KernelPtr kernel_;
  std::size_t operands_;
  Ints sizes_;
};

/// Gives the body the indexed tensor as [planes, length, run], and what is picked as [planes, picks, run].
void describe(Source& source, const Indexing& how, const Shape& shape, const Shape& indices) {
  source.size("planes_per_batch", element_count(shape.slice(how.batch_dims, how.axis)));
  source.size("length", shape[how.axis]);
  source.size("run", element_count(shape.slice(how.axis + 1, shape.size())));
  source.count("picks", element_count(indices.slice(how.batch_dims, indices.size())));
  source.size("lowest", how.allows_negative ? -shape[how.axis] : Dim(0));
  source.count("axis", how.axis);
}

Operand as_words(Operand operand) {
  operand.type.dtype = same_size(operand.type.dtype);
  return operand;
}

Opcode opcode_of(ScatterMode mode) {
  if (mode == ScatterMode::Add) return Opcode::Add;
  if (mode == ScatterMode::Multiply) return Opcode::Multiply;
  return mode == ScatterMode::Max ? Opcode::Max : Opcode::Min;
}

/// (indices) to (keys, positions, complaint)
KernelPtr index_keys(const Scatter& scatter, const Lowering& lowering, const SortedLines& lines) {
  Source source(0);
  source.input("indices", lowering.inputs[1]);
  source.output("keys", DType::UInt64, lines.count);
  source.output("positions", DType::UInt32, lines.count);
  source.output("complaint", DType::Int64, 2);
  describe(source, scatter.indexing, lowering.inputs[0].type.shape, lowering.inputs[1].type.shape);
  source.count("padded", lines.padded);
  source.count("count", lines.count);
  return source.for_each(lines.count, R"(
  FOR_EACH(i, count) {
    const idx pick = i % padded;
    const i64 index = pick < picks ? indices[i / padded * picks + pick] : 0;
    if (pick < picks && (index >= length || index < lowest)) { complaint[0] = axis + 1; complaint[1] = index; }
    keys[i] = pick < picks ? (u64)(index < 0 ? index + length : index) : ~(u64)0;
    positions[i] = (u32)pick;
  })");
}

/// (keys, positions, updates) to (the tensor that is patched). One thread applies all updates of an element,
/// in their order, so the result is the same every time without atomics.
KernelPtr sorted_updates(const Scatter& scatter, const Lowering& lowering, const SortedLines& lines) {
  const bool replaces = scatter.mode == ScatterMode::Replace;
  const Operand& updates = lowering.inputs[2];
  const std::int64_t count = element_count(updates.type.shape);
  const DType dtype = replaces ? same_size(updates.type.dtype) : updates.type.dtype;
  Source source(count);
  source.input("keys", DType::UInt64, lines.count);
  source.input("positions", DType::UInt32, lines.count);
  source.input("updates", dtype, count);
  source.output("out", dtype, element_count(lowering.outputs[0].type.shape));
  describe(source, scatter.indexing, lowering.inputs[0].type.shape, lowering.inputs[1].type.shape);
  source.count("padded", lines.padded);
  source.count("count", count);
  source.define("type", value_type(dtype));
  source.define("old", loaded(dtype, "out[target]"));
  source.define("update",
                loaded(dtype, "updates[(plane * picks + (idx)positions[line + k]) * run + column]"));
  source.define("combined", replaces
                                ? "update"
                                : applied(opcode_of(scatter.mode), compute_type(dtype), "total", "update"));
  source.define("new", stored(dtype, "total"));
  return source.for_each(count, R"(
  FOR_EACH(i, count) {
    const idx column = i % run, first = i / run % picks, plane = i / run / picks;
    const idx line = plane / planes_per_batch * padded;
    const u64 key = keys[line + first];
    if (first > 0 && keys[line + first - 1] == key) continue;
    const idx target = (plane * length + (idx)key) * run + column;
    $type total = $old;
    for (idx k = first; k < picks && keys[line + k] == key; ++k) {
      const $type update = $update;
      total = $combined;
    }
    out[target] = $new;
  })");
}

}  // namespace

KernelPtr lower(const Gather& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Shape& shape = lowering.inputs[0].type.shape;
  const std::int64_t count = element_count(lowering.outputs[0].type.shape);
  Source source(count);
  source.input("x", as_words(lowering.inputs[0]));
  source.input("indices", lowering.inputs[1]);
  source.output("out", as_words(lowering.outputs[0]));
  source.output("complaint", DType::Int64, 2);
  describe(source, primitive.indexing, shape, lowering.inputs[1].type.shape);
  source.count("count", count);
  KernelPtr kernel = source.for_each(count, R"(
  FOR_EACH(i, count) {
    const idx plane = i / run / picks;
    const i64 index = indices[plane / planes_per_batch * picks + i / run % picks];
    if (index >= length || index < lowest) { complaint[0] = axis + 1; complaint[1] = index; continue; }
    out[i] = x[(plane * length + (idx)(index < 0 ? index + length : index)) * run + i % run];
  })");
  return std::make_shared<IndexCheck>(std::move(kernel), 3, shape);
}

KernelPtr lower(const Scatter& primitive, Lowering& lowering) {
  Strides any_strides = lowering.inputs[0].strides;
  require_layout(lowering, contiguous_strides);
  lowering.inputs[0].strides = std::move(any_strides);
  const Operand& old = lowering.inputs[0];
  const Shape& indices = lowering.inputs[1].type.shape;
  auto sequence = std::make_shared<Sequence>();
  if (is_contiguous(old.type.shape, old.strides)) sequence->allow_overwrite(0, 0);
  if (element_count(indices) == 0) {
    sequence->copy(old, 0, lowering.outputs[0], 3);
    return sequence;
  }
  const std::int64_t batches = element_count(indices.slice(0, primitive.indexing.batch_dims));
  const SortedLines lines(*sequence, batches, element_count(indices) / batches);
  KernelPtr keys = index_keys(primitive, lowering, lines);
  if (primitive.is_checked) {
    sequence->add(std::move(keys), {1, lines.keys, lines.positions, sequence->temporary(sizeof(Complaint))});
  } else {
    sequence->add(std::make_shared<IndexCheck>(std::move(keys), 3, old.type.shape),
                  {1, lines.keys, lines.positions});
  }
  lines.sort(*sequence);
  sequence->copy(old, 0, lowering.outputs[0], 3);
  sequence->add(sorted_updates(primitive, lowering, lines), {lines.keys, lines.positions, 2, 3});
  return sequence;
}

KernelPtr lower(const FlatPositions& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const std::int64_t count = element_count(lowering.outputs[0].type.shape);
  const std::size_t rank = primitive.shape.size();
  Source source(0);
  source.input("coordinates", lowering.inputs[0]);
  source.output("out", lowering.outputs[0]);
  source.output("complaint", DType::Int64, 2);
  source.count("count", count);
  source.count("wraps", primitive.allows_negative ? 1 : 0);
  std::string steps;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    source.size(text("size{}", axis), primitive.shape[axis]);
    steps += text(R"(
    const i64 index{0} = coordinates[i * {1} + {0}];
    if (index{0} >= size{0} || index{0} < -size{0} * wraps) {{ complaint[0] = {0} + 1; complaint[1] = index{0}; continue; }}
    position = position * size{0} + (index{0} < 0 ? index{0} + size{0} : index{0});)",
                  axis, rank);
  }
  source.define("steps", steps);
  KernelPtr kernel = source.for_each(count, R"(
  FOR_EACH(i, count) {
    i64 position = 0;$steps
    out[i] = position;
  })");
  return std::make_shared<IndexCheck>(std::move(kernel), 2, primitive.shape);
}

}  // namespace ascus::gpu
