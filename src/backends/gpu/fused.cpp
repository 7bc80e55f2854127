#include <algorithm>
#include <bit>

#include "backends/gpu/expressions.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "backends/gpu/walk.h"
#include "core/strides.h"
#include "kernel/layouts.h"

namespace ascus::gpu {
namespace {

constexpr std::size_t kPointwiseRank = 4;
constexpr std::size_t kFoldRank = 3;
/// Threads that read neighbouring elements share one transaction with memory, up to this many.
constexpr std::int64_t kCoalescedLanes = 32;
/// How many of a thread's 8-byte totals fit in the least shared memory that a device may have.
constexpr std::int64_t kTreeSlots = 8;

/// The source of a fused kernel. Each distinct way of crossing the domain gets its offset computed once.
class Printer {
 public:
  Printer(const Fused& kernel, const Lowering& operands)
      : source(element_count(kernel.domain)), kernel_(kernel), operands_(operands) {
    for (const Operand& input : operands.inputs) source.input(declare(input), input);
    for (const Operand& output : operands.outputs) source.output(declare(output), output);
  }

  const std::vector<Strides>& strides() const { return strides_; }
  std::size_t walk_of_output(std::size_t output) const { return walks_[operands_.inputs.size() + output]; }
  std::string output(std::size_t i) const { return text("p{}", operands_.inputs.size() + i); }

  /// Loads every input, computes, and only then stores the outputs that are not folded. `offset` is a pattern
  /// for the offset of a walk.
  std::string at_one_point(std::string_view offset) const {
    std::vector<std::string> inputs;
    inputs.reserve(operands_.inputs.size());
    for (std::size_t i = 0; i < operands_.inputs.size(); ++i)
      inputs.push_back(text("p{}[{}]", i, text(offset, walks_[i])));
    std::string statements = printed(kernel_.program, inputs);
    for (std::size_t i = 0; i < kernel_.outputs.size(); ++i) {
      if (kernel_.outputs[i].fold) continue;
      statements += text("    {}[{}] = {};\n", output(i), text(offset, walk_of_output(i)),
                         element_of(i, value_of(i), dtype_of(i)));
    }
    return statements;
  }

  std::string value_of(std::size_t output) const { return text("v{}", kernel_.outputs[output].value); }
  DType dtype_of(std::size_t output) const {
    return kernel_.program.instructions()[kernel_.outputs[output].value].dtype;
  }
  std::string element_of(std::size_t output, const std::string& value, DType dtype) const {
    const DType wanted = operands_.outputs[output].type.dtype;
    return stored(wanted, converted(value, dtype, is_half(wanted) ? DType::Float32 : wanted));
  }

  Source source;

 private:
  std::string declare(const Operand& operand) {
    const Strides strides = broadcast_strides(operand.type.shape, operand.strides, kernel_.domain);
    // Which operands happen to be laid out alike must not show in a source that serves every shape.
    const bool shares = source.is_specialized() || walks_.size() >= kMostOwnWalks;
    const auto known = shares ? std::ranges::find(strides_, strides) : strides_.end();
    walks_.push_back(known - strides_.begin());
    if (known == strides_.end()) strides_.push_back(strides);
    return text("p{}", walks_.size() - 1);
  }

  static constexpr std::size_t kMostOwnWalks = 12;

  const Fused& kernel_;
  const Lowering& operands_;
  std::vector<Strides> strides_;
  std::vector<std::size_t> walks_;
};

KernelPtr pointwise(const Fused& kernel, const Lowering& operands, const Axes& order) {
  Printer printer(kernel, operands);
  const Walk walk(kernel.domain, order, printer.strides());
  printer.source.count("count", walk.count());
  const std::string offsets = walk.offsets(printer.source, "i", "at", kPointwiseRank);
  return printer.source.for_each(
      walk.count(), text("  FOR_EACH(i, count) {{\n{}{}  }}", offsets, printer.at_one_point("at{}")));
}

/// How the threads share a fold. A group works on `rows` results, with `lanes` threads for each; and each
/// result is worked on by `splits` groups, whose totals another kernel folds.
struct Division {
  Division(std::int64_t results, std::int64_t depth, bool folds_innermost) {
    const Properties& device = gpu().properties();
    const auto floor = [](std::int64_t n) {
      return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(n, 1)));
    };
    const std::int64_t beside = folds_innermost ? 1 : std::min(kCoalescedLanes, floor(2 * results - 1));
    lanes = std::min(floor(depth / 4), floor(device.group_size / beside));
    rows = device.group_size / lanes;
    lane_step = folds_innermost ? 1 : rows;
    row_step = folds_innermost ? lanes : 1;
    groups = ceil_div(results, rows);
    splits = std::clamp<std::int64_t>(4 * device.units / groups, 1,
                                      std::max<std::int64_t>(depth / (16 * lanes), 1));
  }

  std::int64_t lanes;
  std::int64_t rows;
  std::int64_t lane_step;  ///< Between the threads of one result.
  std::int64_t row_step;
  std::int64_t groups;
  std::int64_t splits;
};

DType total_type(const Fused& kernel, std::size_t output) {
  const Fused::Output& folded = kernel.outputs[output];
  const DType dtype = kernel.program.instructions()[folded.value].dtype;
  return folded.fold == Opcode::Max || folded.fold == Opcode::Min ? compute_type(dtype)
                                                                  : accumulator_type(dtype);
}

/// Statements that fold the totals of a result's threads pairwise, and store what the first is left with.
std::string trees(const Fused& kernel, const Printer& printer) {
  std::string all;
  std::string starts;
  std::string steps;
  std::string stores;
  std::int64_t slot = 0;
  std::int64_t most_slots = 0;
  const auto flush = [&] {
    all += text(
        "{}  for (idx gap = lanes / 2; gap > 0; gap /= 2) {{\n    BARRIER;\n    if (lane < gap) {{\n{}    "
        "}}\n  }}\n"
        "  if (lane == 0 && row < results) {{\n{}  }}\n",
        std::exchange(starts, ""), std::exchange(steps, ""), std::exchange(stores, ""));
    most_slots = std::max(most_slots, std::exchange(slot, 0));
  };
  for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
    if (!kernel.outputs[i].fold) continue;
    const DType dtype = total_type(kernel, i);
    const std::int64_t slots = ceil_div(itemsize(dtype), 8);
    if (slot + slots > kTreeSlots) {
      flush();
      all += "  BARRIER;\n";
    }
    starts +=
        text("  LOCAL {0}* const tree{1} = (LOCAL {0}*)(room + {2} * GROUP);\n  tree{1}[LANE] = total{1};\n",
             value_type(dtype), i, std::exchange(slot, slot + slots));
    const std::string own = text("tree{}[LANE]", i);
    steps += text("      {} = {};\n", own,
                  applied(*kernel.outputs[i].fold, dtype, own, text("tree{}[LANE + gap * lane_step]", i)));
    stores += text("    {}[split * results + base{}] = {};\n", printer.output(i), printer.walk_of_output(i),
                   printer.element_of(i, own, dtype));
  }
  flush();
  return text("  SHARED u64 room[{} * GROUP];\n{}", most_slots, all);
}

KernelPtr fold_once(const Fused& kernel, const Lowering& operands, const Axes& kept, const Axes& folded,
                    const Division& division) {
  Printer printer(kernel, operands);
  Source& source = printer.source;
  const Walk results(kernel.domain, kept, printer.strides());
  const Walk depth(kernel.domain, folded, printer.strides());
  source.count("results", results.count());
  source.count("depth", depth.count());
  source.count("splits", division.splits);
  source.count("share", ceil_div(depth.count(), division.splits));
  source.size("lanes", division.lanes);
  source.size("lane_step", division.lane_step);
  source.size("row_step", division.row_step);
  std::string starts;
  std::string steps;
  for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
    const std::optional<Opcode>& fold = kernel.outputs[i].fold;
    if (!fold) continue;
    const DType dtype = total_type(kernel, i);
    starts += text("  {} total{} = {};\n", value_type(dtype), i, identity_of(*fold, dtype));
    steps += text("    const {} term{} = {};\n    total{} = {};\n", value_type(dtype), i,
                  converted(printer.value_of(i), printer.dtype_of(i), dtype), i,
                  applied(*fold, dtype, text("total{}", i), text("term{}", i)));
  }
  source.define("starts", starts);
  source.define("bases", results.offsets(source, "row", "base", kFoldRank));
  source.define("offsets", depth.offsets(source, "k", "at", kFoldRank));
  source.define("point", printer.at_one_point("base{0} + at{0}") + steps);
  source.define("trees", trees(kernel, printer));
  return source.in_groups(division.groups * division.splits, R"(
  const idx lane = LANE / lane_step % lanes, split = GROUP_ID % splits;
  const idx row = GROUP_ID / splits * (GROUP / lanes) + LANE / row_step % (GROUP / lanes);
  const idx end = row >= results ? 0 : (split + 1) * share < depth ? (split + 1) * share : depth;
$bases$starts
  for (idx k = split * share + lane; k < end; k += lanes) {
$offsets$point  }
$trees)");
}

std::vector<Sequence::Place> own_operands(const Lowering& operands) {
  std::vector<Sequence::Place> places;
  places.reserve(operands.inputs.size() + operands.outputs.size());
  for (std::size_t i = 0; i < operands.inputs.size() + operands.outputs.size(); ++i) places.emplace_back(i);
  return places;
}

void add_fold(Sequence& sequence, const Fused& kernel, const Lowering& operands, const Axes& order,
              const Shape& result) {
  Axes kept;
  Axes folded;
  bool folds_innermost = true;
  for (const std::int64_t axis : order) {
    if (kernel.domain[axis] == 1) continue;
    folds_innermost = result[axis] == 1;
    (folds_innermost ? folded : kept).push_back(axis);
  }
  const std::int64_t results = element_count(result);
  const Division division(results, element_count(select(kernel.domain, folded)), folds_innermost);
  std::vector<Sequence::Place> places = own_operands(operands);
  Lowering partial = operands;
  const std::size_t inputs = operands.inputs.size();
  const auto is_split = [&](std::size_t output) {
    return division.splits > 1 && kernel.outputs[output].fold;
  };
  for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
    if (!is_split(i)) continue;
    partial.outputs[i].type.dtype = total_type(kernel, i);
    places[inputs + i] = sequence.temporary({total_type(kernel, i), {division.splits, results}});
  }
  sequence.add(fold_once(kernel, partial, kept, folded, division), places);
  for (std::size_t i = 0; i < kernel.outputs.size(); ++i) {
    if (!is_split(i)) continue;
    sequence.add(folder(*kernel.outputs[i].fold, total_type(kernel, i), operands.outputs[i].type.dtype,
                        division.splits, results),
                 {places[inputs + i], inputs + i});
  }
}

Fused one_output(const Shape& domain, const Operand& to, std::optional<Opcode> fold = std::nullopt) {
  Fused kernel;
  kernel.domain = domain;
  kernel.outputs.push_back({0, to.type, fold});
  return kernel;
}

}  // namespace

KernelPtr fused_kernel(const Fused& kernel, const Lowering& operands, const Axes& order) {
  auto sequence = std::make_shared<Sequence>();
  const auto folded = std::ranges::find_if(
      kernel.outputs, [](const Fused::Output& output) { return output.fold.has_value(); });
  if (folded == kernel.outputs.end()) {
    sequence->add(pointwise(kernel, operands, order), own_operands(operands));
  } else {
    add_fold(*sequence, kernel, operands, order, folded->type.shape);
  }
  for (std::size_t output = 0; output < operands.outputs.size(); ++output) {
    const Operand& to = operands.outputs[output];
    for (std::size_t input = 0; !kernel.outputs[output].fold && input < operands.inputs.size(); ++input) {
      const Operand& from = operands.inputs[input];
      if (itemsize(from.type.dtype) == itemsize(to.type.dtype) && from.type.shape == to.type.shape &&
          same_strides(to.type.shape, from.strides, to.strides)) {
        sequence->allow_overwrite(input, output);
      }
    }
  }
  return sequence;
}

KernelPtr lower(const Fused& primitive, Lowering& lowering) {
  const Axes order = lay_out(primitive, lowering);
  return fused_kernel(primitive, lowering, order);
}

KernelPtr copier(const Operand& from, const Operand& to) {
  Lowering operands{{from}, {to}};
  if (from.type.dtype == to.type.dtype)
    operands.inputs[0].type.dtype = operands.outputs[0].type.dtype = same_size(to.type.dtype);
  Fused copy = one_output(to.type.shape, operands.outputs[0]);
  copy.program.input(0, operands.inputs[0].type.dtype);
  return pointwise(copy, operands, order_of(copy.domain, to.strides));
}

KernelPtr filler(const Operand& to, double value) {
  Fused fill = one_output(to.type.shape, to);
  fill.program.constant(value, to.type.dtype);
  return pointwise(fill, {{}, {to}}, order_of(fill.domain, to.strides));
}

KernelPtr folder(Opcode fold, DType from, DType to, std::int64_t count, std::int64_t size) {
  const Lowering operands{{{{from, {count, size}}, {size, 1}}}, {{{to, {1, size}}, {size, 1}}}};
  Fused kernel = one_output({count, size}, operands.outputs[0], fold);
  kernel.program.input(0, from);
  return fused_kernel(kernel, operands, {0, 1});
}

}  // namespace ascus::gpu
