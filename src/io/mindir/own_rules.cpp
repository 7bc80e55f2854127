#include "core/error.h"
#include "core/interpreter.h"
#include "io/mindir/operators.h"
#include "ops/alignment.h"
#include "ops/assembly.h"
#include "ops/assignment.h"
#include "ops/check.h"
#include "ops/coordinates.h"
#include "ops/elementary.h"
#include "ops/elementwise.h"
#include "ops/factor.h"
#include "ops/fourier.h"
#include "ops/gather.h"
#include "ops/interpolation.h"
#include "ops/located_maxima.h"
#include "ops/matrices.h"
#include "ops/neural.h"
#include "ops/order.h"
#include "ops/quantized.h"
#include "ops/random.h"
#include "ops/sampling.h"
#include "ops/scan.h"
#include "ops/search.h"
#include "ops/solve.h"
#include "ops/special.h"
#include "ops/spectral.h"
#include "ops/suppression.h"
#include "ops/window_family.h"

// Files keep these names, and those of the settings, so a primitive that is renamed keeps its row here.

namespace ascus::io::mindir {
namespace {

using In = const Operands&;

Sliding sliding_from(In in) {
  return {in.attribute("strides").integers(), in.attribute("dilations").integers(),
          in.attribute("pad_before").integers(), in.attribute("pad_after").integers()};
}

std::int64_t axis_of(In in) {
  return normalize_axis(in.attribute("axis").integer(), in.tensor(0).rank(), "axis");
}

Item weight_gradient(In in) {
  const Tensor x = in.tensor(0);
  const Tensor g = in.tensor(1);
  const Shape shape = in.attribute("shape").sizes();
  const Sliding sliding = sliding_from(in);
  const Dim groups = in.attribute("groups").size();
  check_addressable({x.dtype(), shape});
  if (x.rank() < 3 || x.shape().size() != shape.size() || x.dtype() != g.dtype() || !is_floating(x.dtype()) ||
      is_half(x.dtype()) || x.size() == 0 || g.size() == 0 || groups < 1 || shape[0] % groups != 0 ||
      x.dim(1) != shape[1] * groups ||
      g.shape() !=
          image_shape(x.dim(0), shape[0], sliding.positions(x.type(), spatial_axes(shape), "conv"))) {
    throw ValueError("no weight {} takes {} to {}", shape, x.type(), g.type());
  }
  return apply<Conv>({x, g}, Conv::Role::Weight, shape, sliding, groups);
}

Item recurrence(In in) {
  const Tensor terms = in.tensor(0);
  const bool reverse = in.attribute("reverse").flag();
  if (in.size() == 1) return cumsum(terms, axis_of(in), reverse);
  if (in.tensor(1).type() != terms.type() ||
      (terms.dtype() != DType::Int64 && terms.dtype() < DType::Float32))
    throw TypeError("cannot scan {} with the factors {}", terms.type(), in.tensor(1).type());
  return apply<Recurrence>({terms, in.tensor(1)}, axis_of(in), reverse);
}

template <ScatterMode Mode>
Item scattered(In in) {
  return scatter(in.tensor(0), in.tensor(1), in.tensor(2), Mode, axis_of(in),
                 in.attribute("batch_dims").integer());
}

Item transformed(In in) {
  const auto kind = static_cast<Fourier::Kind>(in.attribute("kind").integer());
  const bool inverse = in.attribute("inverse").flag();
  const double scale = in.attribute("scale").real();
  if (kind == Fourier::Kind::ToReal)
    return fourier_to_real(in.tensor(0), axis_of(in), in.attribute("length").integer(), inverse, scale);
  return (kind == Fourier::Kind::FromReal ? fourier_from_real : fourier)(in.tensor(0), axis_of(in), inverse,
                                                                         scale);
}

Item one_or_tuple(const Tensors& results) {
  return results.size() == 1 ? Item(results[0]) : Item::tuple(results);
}

Item singular(In in) {
  const auto vectors =
      static_cast<SingularVectors>(std::clamp<std::int64_t>(in.attribute("vectors").integer(), 0, 2));
  Tensors parts = svd(in.tensor(0), vectors);
  if (parts.size() > 2) parts[2] = matrices::adjoint(parts[2]);
  return one_or_tuple(parts);
}

Type drawn(In in) { return {dtype_from(in.attribute("dtype")), in.attribute("shape").sizes()}; }
Shape shape_of(In in) { return in.attribute("shape").sizes(); }

bool is_slice(In in) { return !in.attribute("offset", {}).is_none(); }

Tensor slice_of_draw(In in, Distribution distribution) {
  Random slice(distribution, drawn(in), in.attribute("low").real(), in.attribute("high").real());
  return random_slice(in.tensor(0), std::move(slice),
                      {in.attribute("strides").sizes(), in.attribute("offset").integer()});
}

Rules layers() {
  // clang-format off
  return {
      {"gelu", [](In in) -> Item { return gelu(in.tensor(0), in.attribute("approximate").flag()); }},
      {"lstm", [](In in) { return Item::tuple(lstm(in.tensor(0), in.tensor(1), in.tensor(2), in.tensor(3), in.tensor(4), in.optional(5), in.attribute("reverse").flag())); }},
      {"gru", [](In in) -> Item { return gru(in.tensor(0), in.tensor(1), in.tensor(2), in.tensor(3), in.tensor(4), in.tensor(5), in.attribute("reverse").flag()); }},
      {"max_pool", [](In in) -> Item { return max_pool(in.tensor(0), in.attribute("window").sizes(), sliding_from(in)); }},
      {"max_pool_positions", [](In in) -> Item { return max_pool_with_positions(in.tensor(0), in.attribute("window").sizes(), sliding_from(in))[1]; }},
      {"conv_weight_gradient", weight_gradient},
      {"conv_input_gradient", [](In in) -> Item { return conv_transpose(in.tensor(1), in.tensor(0), in.attribute("spatial").sizes(), sliding_from(in), in.attribute("groups").size()); }},
      {"dequantize_weight", of_two<dequantize_weight>},
      {"quantized_product", [](In in) -> Item { return quantized_product(in.tensor(0), in.tensor(1), in.tensor(2), {in.attribute("scale").real(), in.attribute("zero").integer()}, sliding_from(in), in.attribute("is_narrow").flag()); }},
      {"fake_quantize", [](In in) -> Item { return fake_quantize(in.tensor(0), in.tensor(1), in.tensor(2), in.attribute("low").integer(), in.attribute("high").integer()); }},
  };
  // clang-format on
}

Rules arrays() {
  // clang-format off
  return {
      {"check", [](In in) -> Item { return checked(Tensor::scalar(true, DType::Bool), cast(in.tensor(0), DType::Bool), in.attribute("message").string()); }},
      {"gather", [](In in) -> Item { return gather(in.tensor(0), in.tensor(1), axis_of(in), in.attribute("batch_dims").integer()); }},
      {"scatter", scattered<ScatterMode::Replace>}, {"scatter_add", scattered<ScatterMode::Add>},
      {"scatter_multiply", scattered<ScatterMode::Multiply>}, {"scatter_max", scattered<ScatterMode::Max>},
      {"scatter_min", scattered<ScatterMode::Min>},
      {"update_slice", [](In in) -> Item { return update_slice(in.tensor(0), {in.attribute("starts").sizes(), in.attribute("sizes").sizes(), in.attribute("steps").integers()}, in.tensor(1)); }},
      {"flat_positions", [](In in) -> Item { return flat_positions(in.tensor(0), shape_of(in), in.attribute("allows_negative").flag()); }},
      {"sparse_product", [](In in) -> Item { return sparse_product(in.tensor(0), in.tensor(1), in.tensor(2), in.tensor(3), in.attribute("row_count").size()); }},
      {"recurrence", recurrence},
      {"argsort", [](In in) -> Item { return argsort(in.tensor(0), axis_of(in), in.attribute("descending").flag(), in.attribute("count").size()); }},
      {"running_extreme", [](In in) -> Item { return running_extreme_positions(in.tensor(0), axis_of(in), in.attribute("largest").flag()); }},
      {"searchsorted", [](In in) -> Item { return searchsorted(in.tensor(0), in.tensor(1), in.attribute("right").flag()); }},
      {"interpolate", [](In in) -> Item { return interpolate(in.tensor(0), in.tensor(1), in.tensor(2)); }},
      {"suppress", [](In in) -> Item { return suppress(in.tensor(0), in.tensor(1), in.tensor(2), in.tensor(3), in.attribute("are_boxes").flag()); }},
      {"path_sums", of_two<log_path_sums>},
      {"edit_distance", [](In in) -> Item { return edit_distance(in.tensor(0), in.tensor(1), in.tensor(2), in.tensor(3)); }},

      {"uniform", [](In in) -> Item { return is_slice(in) ? slice_of_draw(in, Distribution::Uniform) : random_uniform(in.tensor(0), drawn(in)); }},
      {"normal", [](In in) -> Item { return is_slice(in) ? slice_of_draw(in, Distribution::Normal) : random_truncated_normal(in.tensor(0), drawn(in), in.attribute("low").real(), in.attribute("high").real()); }},
      {"gamma", [](In in) -> Item { return random_gamma(in.tensor(0), shape_of(in), in.tensor(1)); }},
      {"poisson", [](In in) -> Item { return random_poisson(in.tensor(0), shape_of(in), in.tensor(1)); }},
      {"normal_between", [](In in) -> Item { return random_normal_between(in.tensor(0), shape_of(in), in.tensor(1), in.tensor(2)); }},
      {"integers", [](In in) -> Item { return random_integers(in.tensor(0), shape_of(in), in.tensor(1), in.tensor(2)); }},
  };
  // clang-format on
}

Rules mathematics() {
  // clang-format off
  return {
      {"fourier", transformed}, {"cholesky", of_one<cholesky>}, {"svd", singular},
      {"lu", [](In in) { return Item::tuple(lu(in.tensor(0))); }},
      {"qr", [](In in) { return Item::tuple(qr(in.tensor(0), false)); }},
      {"householder_qr", [](In in) { return Item::tuple(householder_qr(in.tensor(0))); }},
      {"eigh", [](In in) { return one_or_tuple(eigh(in.tensor(0), in.attribute("vectors").flag())); }},
      {"eig", [](In in) { return one_or_tuple(eig(in.tensor(0), in.attribute("vectors").flag())); }},
      {"triangular_solve", [](In in) -> Item { return triangular_solve(in.tensor(0), in.tensor(1), in.attribute("lower").flag(), in.attribute("unit").flag()); }},
      {"solve", [](In in) -> Item { return solve(in.tensor(0), in.tensor(1), in.attribute("caller").string()); }},
      {"row_order", [](In in) -> Item { return row_order(squeeze(in.tensor(0), {-2}), in.attribute("count").size()); }},
      {"assignment", [](In in) { return Item::tuple(cheapest_assignment(in.tensor(0), in.tensor(1))); }},
      {"matrix_exp", of_one<matrix_exp>}, {"matrix_log", of_one<matrix_log>},

      {"log2", of_one<log2>}, {"log10", of_one<log10>}, {"erfinv", of_one<erfinv>}, {"lgamma", of_one<lgamma>},
      {"polygamma", of_two<polygamma>}, {"zeta", of_two<zeta>}, {"igamma", of_two<igamma>}, {"igammac", of_two<igammac>},
      {"betainc", [](In in) -> Item { return betainc(in.tensor(0), in.tensor(1), in.tensor(2)); }},
      {"bessel_i0", of_one<bessel_i0>}, {"bessel_i1", of_one<bessel_i1>}, {"bessel_i0e", of_one<bessel_i0e>},
      {"bessel_i1e", of_one<bessel_i1e>}, {"bessel_j0", of_one<bessel_j0>}, {"bessel_j1", of_one<bessel_j1>},
      {"bessel_k0", of_one<bessel_k0>}, {"bessel_k1", of_one<bessel_k1>}, {"bessel_k0e", of_one<bessel_k0e>},
      {"bessel_k1e", of_one<bessel_k1e>}, {"bessel_y0", of_one<bessel_y0>}, {"bessel_y1", of_one<bessel_y1>},
      {"nextafter", of_two<nextafter>}, {"gcd", of_two<gcd>}, {"lcm", of_two<lcm>},
      {"left_shift", of_two<left_shift>}, {"right_shift", of_two<right_shift>},
      {"complex", [](In in) -> Item { return make_complex(real(in.tensor(0)), real(in.tensor(1))); }},
      {"population_count", [](In in) -> Item { return cast(population_count(in.tensor(0)), in.tensor(0).dtype()); }},
  };
  // clang-format on
}

}  // namespace

const Rules& own_rules() {
  static const Rules all = [] {
    Rules rules = layers();
    rules.merge(arrays());
    rules.merge(mathematics());
    rules.merge(collective_rules());
    return rules;
  }();
  return all;
}

}  // namespace ascus::io::mindir
