#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "backends/gpu/windows.h"
#include "core/strides.h"
#include "kernel/layouts.h"

namespace ascus::gpu {
namespace {

using Role = Conv::Role;
using Place = Sequence::Place;

/// More images than unfold into this take turns.
constexpr std::int64_t kMostUnfoldedBytes = std::int64_t{128} << 20;

Operand& operand_of(Lowering& lowering, std::size_t position) {
  return position < 2 ? lowering.inputs[position] : lowering.outputs[0];
}

/// A convolution as products with a matrix that has a row for each window, and a column for each channel's
/// taps.
class Unfolding {
 public:
  Unfolding(const Conv& conv, Lowering lowering)
      : conv_(conv),
        dtype_(lowering.outputs[0].type.dtype),
        input_(operand_of(lowering, conv.position(Role::Input)).type.shape),
        weight_(operand_of(lowering, conv.position(Role::Weight)).type.shape),
        output_(operand_of(lowering, conv.position(Role::Output)).type.shape),
        groups_(conv.groups),
        windows_(element_count(spatial_axes(output_))),
        filters_(weight_[0] / groups_),
        depth_(element_count(weight_) / weight_[0]) {}

  KernelPtr kernel() const {
    const std::int64_t images = input_[0];
    const std::int64_t item = itemsize(dtype_);
    const std::int64_t bytes_per_image = windows_ * groups_ * depth_ * item;
    const std::int64_t at_once = std::clamp<std::int64_t>(kMostUnfoldedBytes / bytes_per_image, 1, images);
    const std::int64_t turns = ceil_div(images, at_once);
    const bool sums_turns = conv_.role == Role::Weight && turns > 1;
    const std::int64_t weights = element_count(weight_);
    auto sequence = std::make_shared<Sequence>();
    const Place unfolded = sequence->temporary(at_once * bytes_per_image);
    const Place weight =
        sums_turns ? sequence->temporary(turns * weights * item) : conv_.position(Role::Weight);
    const Matrices of_windows{depth_, groups_ * depth_};
    const Matrices of_output{filters_, groups_ * filters_};
    const Matrices of_weight{filters_ * depth_, depth_};
    const auto transposed = [](Matrices matrices) {
      return Matrices{matrices.batch_stride, matrices.pitch, true};
    };
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      const std::int64_t first = turn * at_once;
      const std::int64_t count = std::min(at_once, images - first);
      const std::int64_t rows = count * windows_;
      const auto part_of = [&](Role role, const Shape& shape) {
        return Place(conv_.position(role)) + first * (element_count(shape) / images) * item;
      };
      const Place input = part_of(Role::Input, input_);
      const Place output = part_of(Role::Output, output_);
      if (conv_.role == Role::Input) {
        sequence->add(multiply({dtype_, groups_, rows, depth_, filters_, of_output, of_weight, of_windows}),
                      {output, weight, unfolded});
        sequence->add(fold(count), {unfolded, input});
        continue;
      }
      sequence->add(unfold(count), {input, unfolded});
      if (conv_.role == Role::Output) {
        sequence->add(
            multiply({dtype_, groups_, rows, filters_, depth_, of_windows, transposed(of_weight), of_output}),
            {unfolded, weight, output});
      } else {
        sequence->add(
            multiply({dtype_, groups_, filters_, depth_, rows, transposed(of_output), of_windows, of_weight}),
            {output, unfolded, weight + turn * weights * item});
      }
    }
    if (sums_turns) sequence->add(folder(Opcode::Add, dtype_, dtype_, turns, weights), {weight, 2});
    return sequence;
  }

 private:
  std::int64_t unfolded_size(std::int64_t images) const { return images * windows_ * groups_ * depth_; }
  std::int64_t input_size(std::int64_t images) const { return element_count(input_) / input_[0] * images; }

  KernelPtr unfold(std::int64_t images) const {
    Source source(unfolded_size(images));
    source.input("x", dtype_, input_size(images));
    source.output("unfolded", dtype_, unfolded_size(images));
    describe_windows(source, input_, output_, spatial_axes(weight_), conv_.sliding);
    source.count("count", unfolded_size(images));
    return source.for_each(unfolded_size(images), R"(
  FOR_EACH(i, count) {
    const idx tap = i % taps, row = i / taps / channels, window = row % windows;$locate_tap
    unfolded[i] = pixel < 0 ? 0 : x[(row / windows * pixels + pixel) * channels + i / taps % channels];
  })");
  }

  KernelPtr fold(std::int64_t images) const {
    Source source(unfolded_size(images));
    source.input("unfolded", dtype_, unfolded_size(images));
    source.output("x", dtype_, input_size(images));
    describe_windows(source, input_, output_, spatial_axes(weight_), conv_.sliding);
    source.count("count", input_size(images));
    source.define("type", storage_type(dtype_));
    return source.for_each(input_size(images), R"(
  FOR_EACH(i, count) {
    const idx channel = i % channels, pixel = i / channels % pixels, image = i / channels / pixels;
    $type total = 0;$for_each_window {
      total += unfolded[((image * windows + window) * channels + channel) * taps + tap];
    }
    x[i] = total;
  })");
  }

  const Conv& conv_;
  DType dtype_;
  Shape input_;
  Shape weight_;
  Shape output_;
  std::int64_t groups_;
  std::int64_t windows_;
  std::int64_t filters_;  ///< In one group, as is the depth.
  std::int64_t depth_;
};

/// The driver's kernel, which pads both sides alike. Any more padding is made part of a copy of the input.
KernelPtr from_driver(const Conv& conv, const Lowering& lowering) {
  Conv even = conv;
  Lowering padded = lowering;
  const std::size_t position = conv.position(Role::Input);
  Operand& whole = operand_of(padded, position);
  const Operand input = whole;
  Box box = Box::whole(input.type.shape);
  Sliding& sliding = even.sliding;
  for (std::size_t axis = 0; axis < sliding.strides.size(); ++axis) {
    const std::int64_t common = std::min(sliding.pad_before[axis], sliding.pad_after[axis]);
    box.starts[axis + 2] = sliding.pad_before[axis] - common;
    whole.type.shape[axis + 2] += sliding.pad_before[axis] + sliding.pad_after[axis] - 2 * common;
    sliding.pad_before[axis] = sliding.pad_after[axis] = common;
  }
  whole.strides = channels_last_strides(whole.type.shape);
  KernelPtr kernel = gpu().driver().convolve(even, padded, gpu().settings);
  if (!kernel || whole.type == input.type) return kernel;

  auto sequence = std::make_shared<Sequence>();
  std::vector<Place> places{0, 1, 2};
  places[position] = sequence->temporary(whole.type);
  const Placement placement = box.place(whole.strides);
  const Operand inside{input.type, placement.strides};
  const Place start = places[position] + placement.offset * itemsize(input.type.dtype);
  if (conv.role != Role::Input) {
    sequence->add(filler(whole, 0), {places[position]});
    sequence->copy(input, position, inside, start);
  }
  sequence->add(std::move(kernel), places);
  if (conv.role == Role::Input) sequence->copy(inside, start, input, position);
  return sequence;
}

}  // namespace

KernelPtr lower(const Conv& primitive, Lowering& lowering) {
  require_layout(lowering, channels_last_strides);
  if (gpu().driver().convolves()) {
    if (KernelPtr kernel = from_driver(primitive, lowering)) return kernel;
  }
  Operand& weight = operand_of(lowering, primitive.position(Role::Weight));
  weight.strides = contiguous_strides(weight.type.shape);
  const auto unfolded = [&](const Lowering& operands) { return Unfolding(primitive, operands).kernel(); };
  return is_half(weight.type.dtype) ? in_single(lowering, unfolded) : unfolded(lowering);
}

}  // namespace ascus::gpu
