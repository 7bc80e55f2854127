#include <algorithm>
#include <cctype>

#include "core/error.h"
#include "io/mindir/operators.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/located_maxima.h"
#include "ops/neural.h"
#include "ops/nonlinearities.h"
#include "ops/reduce.h"
#include "ops/variable.h"
#include "ops/view.h"
#include "ops/window_family.h"

namespace ascus::io::mindir {
namespace {

enum PadMode : std::uint8_t { kExplicit, kSame, kValid };

PadMode pad_mode_from(const Item& item) {
  if (item.as<std::string>() == nullptr)
    return static_cast<PadMode>(std::clamp<std::int64_t>(item.integer(), kExplicit, kValid));
  const int initial = std::tolower(static_cast<unsigned char>(item.string()[0]));
  if (initial == 's') return kSame;
  return initial == 'v' ? kValid : kExplicit;
}

bool is_channels_last(const Item& format) {
  return format.as<std::string>() != nullptr ? format.string() == "NHWC" : format.integer() == 1;
}

void require_channels_first(const Item& format) {
  if (is_channels_last(format)) throw NotImplementedError("takes only the format NCHW");
}

/// One number for each spatial axis, from one for all or from the end of a longer list.
Ints per_axis(const Item& item, std::int64_t count) {
  const Ints given = item.integers();
  if (given.size() == 1) return Ints(count, given[0]);
  if (std::ssize(given) < count)
    throw ValueError("needs a number for each of {} axes, but has {}", count, given);
  return given.slice(given.size() - count, given.size());
}

std::int64_t spatial_rank(const Tensor& x) {
  if (x.rank() < 3) throw ValueError("needs images, but got {}", x.type());
  return x.rank() - 2;
}

/// `widths` are before and after each axis in turn.
Sliding sliding_over(const Shape& image, const Shape& window, Ints strides, Ints dilations, PadMode mode,
                     const Item& widths) {
  Sliding sliding{std::move(strides), std::move(dilations)};
  if (window.size() != image.size())
    throw ValueError("the window {} does not fit images of {}", window, image);
  const Ints given = mode == kExplicit ? per_axis(widths, 2 * std::ssize(image)) : Ints(2 * image.size(), 0);
  for (std::size_t i = 0; i < image.size(); ++i) {
    std::int64_t total = 0;
    if (mode == kSame) {
      const Dim last_start = sliding.strides[i] == 1 ? Dim(0) : (image[i] - 1) % sliding.strides[i];
      total = std::max<std::int64_t>((window[i] - 1) * sliding.dilations[i] - last_start, 0);
    }
    sliding.pad_before.push_back(given[2 * i] + total / 2);
    sliding.pad_after.push_back(given[2 * i + 1] + total - total / 2);
  }
  return sliding;
}

Sliding sliding_of_conv(const Operands& in, const Shape& image, const Tensor& weight) {
  require_channels_first(in.attribute("format", 0));
  const std::int64_t count = spatial_rank(weight);
  return sliding_over(image, spatial_axes(weight.shape()),
                      per_axis(in.attribute("strides", in.attribute("stride", 1)), count),
                      per_axis(in.attribute("dilations", in.attribute("dilation", 1)), count),
                      pad_mode_from(in.attribute("pad_mode")),
                      in.attribute("pad_list", in.attribute("pad", 0)));
}

Item convolved(const Operands& in) {
  const Tensor x = in.tensor(0);
  spatial_rank(x);
  return conv(x, in.tensor(1), sliding_of_conv(in, spatial_axes(x.shape()), in.tensor(1)),
              in.attribute("group", 1).size());
}

Item transposed(const Operands& in) {
  const Shape shape = in.setting(2, "input_size").sizes();
  if (std::ssize(shape) != spatial_rank(in.tensor(0)) + 2)
    throw ValueError("cannot give the shape {}", shape);
  return conv_transpose(in.tensor(0), in.tensor(1), spatial_axes(shape),
                        sliding_of_conv(in, spatial_axes(shape), in.tensor(1)),
                        in.attribute("group", 1).size());
}

/// Pads further, so that a last window which starts within the image or its padding is kept.
void round_up_windows(Sliding& sliding, const Shape& image, const Shape& window) {
  for (std::size_t i = 0; i < image.size(); ++i) {
    const Dim room =
        image[i] + sliding.pad_before[i] + sliding.pad_after[i] - (window[i] - 1) * sliding.dilations[i] - 1;
    const Dim rest = room % sliding.strides[i];
    if (rest != 0 && room - rest + sliding.strides[i] < image[i] + sliding.pad_before[i])
      sliding.pad_after[i] += sliding.strides[i] - rest;
  }
}

struct Pooling {
  explicit Pooling(const Operands& in) : x(in.tensor(0)) {
    require_channels_first(in.setting(4, "format", 0));
    const std::int64_t count = spatial_rank(x);
    window = per_axis(in.setting(1, "kernel_size", in.attribute("ksize", {})), count);
    sliding = sliding_over(
        spatial_axes(x.shape()), window, per_axis(in.setting(2, "strides"), count), Ints(count, 1),
        pad_mode_from(in.setting(3, "pad_mode", in.attribute("padding", {}))), in.attribute("pad_list", 0));
    rounded = sliding;
    if (in.attribute("ceil_mode", false).flag()) round_up_windows(rounded, spatial_axes(x.shape()), window);
  }

  Tensor x;
  Shape window;
  Sliding sliding;
  Sliding rounded;
};

Item max_pooled(const Operands& in) {
  const Pooling pooling(in);
  return max_pool(pooling.x, pooling.window, pooling.rounded);
}

Item mean_pooled(const Operands& in) {
  const auto& [x, window, sliding, rounded] = Pooling(in);
  if (const double divisor = in.attribute("divisor_override", 0).real(); divisor != 0)
    return avg_pool(x, window, rounded, true) *
           (static_cast<double>(std::int64_t{element_count(window)}) / divisor);
  const bool counts_padding = in.attribute("count_include_pad", false).flag();
  if (!counts_padding || rounded.pad_after == sliding.pad_after)
    return avg_pool(x, window, rounded, counts_padding);
  // The padding that was asked for counts, but not what rounding up added.
  Sliding rest{sliding.strides, sliding.dilations, Ints(window.size(), 0), rounded.pad_after};
  for (std::size_t i = 0; i < window.size(); ++i) rest.pad_after[i] -= sliding.pad_after[i];
  return avg_pool(
      pad(x, prepend(0, prepend(0, sliding.pad_before)), prepend(0, prepend(0, sliding.pad_after))), window,
      rest, false);
}

Item max_pooled_with_positions(const Operands& in) {
  const Tensor x = in.tensor(0);
  const std::int64_t count = spatial_rank(x);
  const Shape window = per_axis(in.attribute("kernel_size", in.attribute("ksize", {})), count);
  const Ints widths = per_axis(in.attribute("pads", 0), count);
  Sliding sliding{per_axis(in.attribute("strides"), count), per_axis(in.attribute("dilation", 1), count),
                  widths, widths};
  if (in.attribute("ceil_mode", false).flag()) round_up_windows(sliding, spatial_axes(x.shape()), window);
  const Tensors both = max_pool_with_positions(x, window, sliding);
  const Item kind = in.attribute("argmax_type", 0);
  const bool is_narrow = kind.as<std::string>() != nullptr ? kind.string() == "int32" : kind.integer() == 3;
  return Items{both[0], cast(both[1], is_narrow ? DType::Int32 : DType::Int64)};
}

/// Multiplies each line along `axis` by a matrix [new size, old size].
Tensor resampled(const Tensor& x, std::int64_t axis, const Tensor& weights) {
  return moveaxis(dense(moveaxis(x, axis, -1), cast(weights, x.dtype())), -1, axis);
}

Item adaptive_means(const Operands& in) {
  Tensor x = in.tensor(0);
  const Ints sizes = per_axis(in.setting(1, "output_size"), 2);
  if (sizes == Ints{1, 1}) return mean(x, {-2, -1}, true);
  for (const std::int64_t axis : normalize_axes({-2, -1}, x.rank(), "AdaptiveAvgPool2D")) {
    const std::int64_t size = sizes[axis + 2 - x.rank()];
    if (size == -1) continue;
    // In units of 1 / size pixels, a window takes the pixels that it overlaps.
    const Tensor old = size_as_scalar(x.dim(axis), DType::Int64);
    const Tensor start = expand_dims(iota(size), 1) * old;
    const Tensor pixel = iota(x.dim(axis)) * static_cast<double>(size);
    const Tensor overlaps =
        cast(logical_and(less(start, pixel + static_cast<double>(size)), less(pixel, start + old)),
             DType::Float32);
    x = resampled(x, axis, overlaps / sum(overlaps, {1}, true));
  }
  return x;
}

template <bool IsLinear>
Item resized(const Operands& in) {
  Tensor x = in.tensor(0);
  const Shape sizes = in.setting(1, "size").sizes();
  const bool aligns = in.setting(2, "align_corners", false).flag();
  const double half = in.setting(3, "half_pixel_centers", false).flag() ? 0.5 : 0;
  if (std::ssize(sizes) != spatial_rank(x)) throw ValueError("cannot resize {} to {}", x.type(), sizes);
  for (std::int64_t axis = 2; axis < x.rank(); ++axis) {
    const Tensor last = size_as_scalar(x.dim(axis) - 1, DType::Float32);
    const Tensor count = size_as_scalar(sizes[axis - 2], DType::Float32);
    const Tensor scale = aligns ? last / maximum(count - 1, scalar_like(count, 1)) : (last + 1) / count;
    const Tensor centre = (iota(sizes[axis - 2], DType::Float32) + half) * scale;
    const auto pixels_at = [&](const Tensor& place) {
      return gather(x, cast(minimum(place, last), DType::Int64), axis);
    };
    if (!IsLinear) {
      x = pixels_at(floor(aligns ? centre + 0.5 : centre));
      continue;
    }
    const Tensor place = relu(centre - half);
    const Tensor share = reshape(cast(place - floor(place), x.dtype()),
                                 prepend(sizes[axis - 2], Shape(x.rank() - 1 - axis, 1)));
    const Tensor low = pixels_at(floor(place));
    x = low + (pixels_at(floor(place) + 1) - low) * share;
  }
  return x;
}

Tensor per_channel(const Tensor& vector, const Tensor& x) {
  return reshape(vector, prepend(vector.size(), Shape(std::max<std::int64_t>(x.rank() - 2, 0), 1)));
}

Item biased(const Operands& in) {
  const Tensor x = in.tensor(0);
  return x + (is_channels_last(in.setting(2, "format", 0)) ? in.tensor(1) : per_channel(in.tensor(1), x));
}

Item batch_normalized(const Operands& in) {
  require_channels_first(in.setting(8, "format", 0));
  const Tensor x = in.tensor(0);
  const double epsilon = in.setting(6, "epsilon", 1e-5).real();
  if (!in.setting(5, "is_training", false).flag())
    return Items{batch_norm_inference(x, in.tensor(1), in.tensor(2), in.tensor(3), in.tensor(4), epsilon),
                 in[1], in[2], in[3], in[4]};
  const Tensors made = batch_norm_training(x, in.tensor(1), in.tensor(2), epsilon);
  const Tensor count = size_as_scalar(x.size() / x.dim(1), made[2].dtype());
  const double momentum = in.setting(7, "momentum", 0.1).real();
  const Tensors seen{made[1], made[2] * count / maximum(count - 1, scalar_like(count, 1))};
  for (const std::size_t i : {0, 1}) {
    if (const auto* const running = in[3 + i].as<VariablePtr>())
      (*running)->write(in.tensor(3 + i) * (1 - momentum) + stop_gradient(seen[i]) * momentum);
  }
  return Items{made[0], in[1], in[2], made[1], made[2]};
}

Items layer_normalized(const Tensor& x, const Tensor& gamma, const Tensor& beta, std::int64_t first_axis,
                       double epsilon) {
  const Axes axes =
      all_axes(x.shape().size()).slice(normalize_axis(first_axis, x.rank(), "LayerNorm"), x.shape().size());
  const Tensor centre = mean(x, axes, true);
  return {layer_norm(x, gamma, beta, axes[0], epsilon), centre, mean(square(x - centre), axes, true)};
}

Item layer_normalized_by_shape(const Operands& in) {
  const Tensor x = in.tensor(0);
  const Type row{x.dtype(), in[1].sizes()};
  Items made =
      layer_normalized(x, in.optional(2) ? in.tensor(2) : constant(row, true),
                       in.optional(3) ? in.tensor(3) : constant(row, false), -row.rank(), in[4].real());
  made[2] = rsqrt(made[2].tensor() + in[4].real());
  return made;
}

/// One layer in one direction, as MindSpore exports each. Its weights come in one vector.
Item recurrent(const Operands& in) {
  if (in.attribute("num_layers").integer() != 1 || in.attribute("bidirectional").flag() ||
      in.attribute("proj_size", 0).flag())
    throw NotImplementedError("takes one layer in one direction, without a projection");
  const Dim inputs = in.attribute("input_size").size();
  const Dim hidden = in.attribute("hidden_size").size();
  const bool has_bias = in.attribute("has_bias").flag();
  const Tensors parts = split(reshape(in.tensor(3), {-1}),
                              {4 * hidden * inputs, 4 * hidden * hidden, has_bias ? 4 * hidden : Dim(0)}, 0);
  const Tensors made = lstm(in.tensor(0), squeeze(in.tensor(1), {0}), squeeze(in.tensor(2), {0}),
                            reshape(parts[0], {4 * hidden, inputs}), reshape(parts[1], {4 * hidden, hidden}),
                            has_bias ? parts[2] : Tensor(), false);
  const Dim last = made[0].dim(0) - 1;
  return Items{made[0], narrow(made[0], 0, last, 1), narrow(made[1], 0, last, 1), Item(), Item()};
}

Item dropped_out(const Operands& in) {
  if (in.setting(1, "keep_prob", 0.5).real() < 1) throw NotImplementedError("was exported in training mode");
  return Items{in.tensor(0), ones_like(in.tensor(0))};
}

Item gelu_by_tanh(const Operands& in) { return gelu(in.tensor(0), true); }

}  // namespace

Rules layer_rules() {
  using In = const Operands&;
  // clang-format off
  return {
      {"ReLU", of_one<relu>}, {"ReLU6", of_one<relu6>}, {"Sigmoid", of_one<sigmoid>}, {"HSwish", of_one<hardswish>},
      {"HSigmoid", of_one<hardsigmoid>}, {"SiLU", of_one<silu>}, {"Mish", of_one<mish>}, {"Softplus", of_one<softplus>},
      {"Softsign", of_one<softsign>}, {"FastGeLU", of_one<fast_gelu>}, {"GeLU", gelu_by_tanh}, {"Gelu", gelu_by_tanh},
      {"Elu", [](In in) -> Item { return elu(in.tensor(0), scalar_like(in.tensor(0), in.setting(1, "alpha", 1).real())); }},
      {"SeLU", [](In in) -> Item { return elu(in.tensor(0), scalar_like(in.tensor(0), 1.6732632423543772)) * 1.0507009873554805; }},
      {"PReLU", [](In in) -> Item { return leaky_relu(in.tensor(0), per_channel(in.tensor(1), in.tensor(0))); }},
      {"Softmax", [](In in) -> Item { return softmax(in.tensor(0), in.setting(1, "axis", -1).integer()); }},
      {"LogSoftmax", [](In in) -> Item { return log_softmax(in.tensor(0), in.setting(1, "axis", -1).integer()); }},

      {"Dense", [](In in) -> Item { return dense(in.tensor(0), in.tensor(1), in.optional(2)); }},
      {"BiasAdd", biased}, {"LSTM", recurrent}, {"Dropout", dropped_out},
      {"Conv2D", convolved}, {"Conv3D", convolved}, {"Conv2DTranspose", transposed},
      {"Conv2DBackpropInput", transposed}, {"Conv3DTranspose", transposed},
      {"MaxPool", max_pooled}, {"MaxPool3D", max_pooled}, {"MaxPoolWithArgmaxV2", max_pooled_with_positions},
      {"MaxPool3DWithArgmax", max_pooled_with_positions},
      {"AvgPool", mean_pooled}, {"AvgPool3D", mean_pooled}, {"AdaptiveAvgPool2D", adaptive_means},
      {"ResizeBilinear", resized<true>}, {"ResizeBilinearV2", resized<true>},
      {"ResizeNearestNeighbor", resized<false>}, {"ResizeNearestNeighborV2", resized<false>},

      {"BatchNorm", batch_normalized}, {"LayerNormExt", layer_normalized_by_shape},
      {"LayerNorm", [](In in) -> Item { return layer_normalized(in.tensor(0), in.tensor(1), in.tensor(2), in.setting(3, "begin_norm_axis", 1).integer(), in.setting(5, "epsilon", 1e-7).real()); }},
      {"L2Normalize", [](In in) -> Item { const Tensor x = in.tensor(0); return x * rsqrt(maximum(sum(square(x), in.attribute("axis").integers(), true), scalar_like(x, in.attribute("epsilon").real()))); }},
  };
  // clang-format on
}

}  // namespace ascus::io::mindir
