#include "bindings.h"
#include "common/numpy.h"
#include "ops/assembly.h"
#include "ops/check.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/gather.h"
#include "ops/integer_sum.h"
#include "ops/neural.h"
#include "ops/optimizer.h"
#include "ops/order.h"
#include "ops/random.h"
#include "ops/reduce.h"
#include "ops/scan.h"
#include "ops/search.h"
#include "ops/window.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

void bind_creation(nb::module_& module) {
  for (const auto& [name, op] : {std::pair{"constant", &constant}, std::pair{"full", &full}}) {
    module.def(
        name,
        [op = op](const Shape& shape, DType dtype, const Number& value) { return op({dtype, shape}, value); },
        "shape"_a, "dtype"_a, "value"_a);
  }
  module.def("zeros_like", &zeros_like, "x"_a);
  module.def("ones_like", &ones_like, "x"_a);
  module.def("iota", &iota, "count"_a, "dtype"_a = DType::Int64);
  module.def("one_hot", &one_hot, "indices"_a, "depth"_a);
  module.def("reclaim", [](nb::handle array) { return reclaim_from_numpy(array.ptr()); }, "array"_a);
  module.def("from_numpy", [](nb::handle array) { return share_from_numpy(array.ptr()); }, "array"_a);
}

void bind_random(nb::module_& module) {
  for (const auto& [name, op] :
       {std::pair{"random_uniform", &random_uniform}, std::pair{"random_normal", &random_normal}}) {
    module.def(
        name,
        [op = op](const Tensor& key, const Shape& shape, DType dtype) { return op(key, {dtype, shape}); },
        "key"_a, "shape"_a, "dtype"_a);
  }
  module.def(
      "random_truncated_normal",
      [](const Tensor& key, const Shape& shape, DType dtype, double low, double high) {
        return random_truncated_normal(key, {dtype, shape}, low, high);
      },
      "key"_a, "shape"_a, "dtype"_a, "low"_a, "high"_a);
  module.def("advance_key", &advance_key, "key"_a);
}

void bind_reductions(nb::module_& module) {
  using Reduction = std::pair<const char*, Tensor (*)(const Tensor&, const Axes&, bool)>;
  for (const Reduction& reduction : {Reduction{"sum", sum},
                                     {"integer_sum", integer_sum},
                                     {"prod", prod},
                                     {"mean", mean},
                                     {"amax", amax},
                                     {"amin", amin},
                                     {"all", all},
                                     {"any", any}}) {
    module.def(reduction.first, reduction.second, "x"_a, "axes"_a, "keepdims"_a = false);
  }
  module.def("argmax", &argmax, "x"_a, "axis"_a, "keepdims"_a = false);
  module.def("argmin", &argmin, "x"_a, "axis"_a, "keepdims"_a = false);
  module.def("sum_to", &sum_to, "x"_a, "shape"_a);
}

void bind_scans(nb::module_& module) {
  module.def("cumsum", &cumsum, "x"_a, "axis"_a, "reverse"_a);
  module.def("cumprod", &cumprod, "x"_a, "axis"_a, "reverse"_a);
  module.def("logcumsumexp", &logcumsumexp, "x"_a, "axis"_a);
  module.def("running_extreme_positions", &running_extreme_positions, "x"_a, "axis"_a, "largest"_a);
  module.def("argsort", &argsort, "x"_a, "axis"_a, "descending"_a, "count"_a);
  module.def("searchsorted", &searchsorted, "sequence"_a, "values"_a, "right"_a);
}

void bind_gathering(nb::module_& module) {
  nb::enum_<ScatterMode>(module, "ScatterMode")
      .value("Replace", ScatterMode::Replace)
      .value("Add", ScatterMode::Add)
      .value("Multiply", ScatterMode::Multiply)
      .value("Max", ScatterMode::Max)
      .value("Min", ScatterMode::Min);
  module.def("gather", &gather, "x"_a, "indices"_a, "axis"_a, "batch_dims"_a = 0);
  module.def("true_positions", &true_positions, "mask"_a);
  module.def("take_along_axis", &take_along_axis, "x"_a, "indices"_a, "axis"_a);
  module.def("scatter", &scatter, "x"_a, "indices"_a, "updates"_a, "mode"_a, "axis"_a, "batch_dims"_a = 0);
  module.def(
      "update_slice",
      [](const Tensor& x, const Shape& starts, const Shape& sizes, const Ints& steps, const Tensor& update) {
        return update_slice(x, {starts, sizes, steps}, update);
      },
      "x"_a, "starts"_a, "sizes"_a, "steps"_a, "update"_a);
  module.def("pad", &pad, "x"_a, "before"_a, "after"_a, "value"_a = false);
  for (const auto& [name, op] : {std::pair{"concatenate", &concatenate}, std::pair{"stack", &stack}}) {
    module.def(
        name, [op = op](const Tensors& parts, std::int64_t axis) { return op(parts, axis); }, "parts"_a,
        "axis"_a);
  }
}

void bind_networks(nb::module_& module) {
  module.def("matmul", &matmul, "a"_a, "b"_a);
  module.def(
      "dense",
      [](const Tensor& x, const Tensor& weight, const MaybeTensor& bias) { return dense(x, weight, bias); },
      "x"_a, "weight"_a, "bias"_a = nb::none());
  module.def("softmax", &softmax, "x"_a, "axis"_a);
  module.def("log_softmax", &log_softmax, "x"_a, "axis"_a);
  module.def("gelu", &gelu, "x"_a, "approximate"_a);
  module.def("softmax_cross_entropy", &softmax_cross_entropy, "logits"_a, "labels"_a, "sparse"_a);
  module.def("layer_norm", &layer_norm, "x"_a, "gamma"_a, "beta"_a, "begin_axis"_a, "epsilon"_a);
  module.def("batch_norm_training", &batch_norm_training, "x"_a, "gamma"_a, "beta"_a, "epsilon"_a);
  module.def("batch_norm_inference", &batch_norm_inference, "x"_a, "gamma"_a, "beta"_a, "mean"_a,
             "variance"_a, "epsilon"_a);
  module.def(
      "attention",
      [](const Tensor& query, const Tensor& key, const Tensor& value, const MaybeTensor& mask, double scale) {
        return attention(query, key, value, mask, scale);
      },
      "query"_a, "key"_a, "value"_a, "mask"_a.none(), "scale"_a);
  module.def(
      "lstm",
      [](const Tensor& x, const Tensor& h0, const Tensor& c0, const Tensor& weight_ih,
         const Tensor& weight_hh, const MaybeTensor& bias,
         bool reverse) { return lstm(x, h0, c0, weight_ih, weight_hh, bias, reverse); },
      "x"_a, "h0"_a, "c0"_a, "weight_ih"_a, "weight_hh"_a, "bias"_a.none(), "reverse"_a);
  module.def(
      "gru",
      [](const Tensor& x, const Tensor& h0, const Tensor& weight_ih, const Tensor& weight_hh,
         const MaybeTensor& bias_ih, const MaybeTensor& bias_hh,
         bool reverse) { return gru(x, h0, weight_ih, weight_hh, bias_ih, bias_hh, reverse); },
      "x"_a, "h0"_a, "weight_ih"_a, "weight_hh"_a, "bias_ih"_a.none(), "bias_hh"_a.none(), "reverse"_a);
}

void bind_optimizers(nb::module_& module) {
  module.def("momentum_update", &momentum_update, "weight"_a, "velocity"_a, "gradient"_a, "rate"_a,
             "momentum"_a, "nesterov"_a);
  module.def(
      "adam_update",
      [](const Tensor& weight, const Tensor& mean, const Tensor& variance, const MaybeTensor& max_variance,
         const Tensor& gradient, const Tensor& rate, double beta1, double beta2, double epsilon,
         bool nesterov) {
        return adam_update(weight, mean, variance, max_variance, gradient, rate,
                           {beta1, beta2, epsilon, nesterov});
      },
      "weight"_a, "mean"_a, "variance"_a, "max_variance"_a.none(), "gradient"_a, "rate"_a, "beta1"_a,
      "beta2"_a, "epsilon"_a, "nesterov"_a = false);
}

}  // namespace

void bind_ops(nb::module_& module) {
  module.def(
      "checked",
      [](const Tensor& value, const Tensor& condition, const char* message) {
        return ascus::checked(value, condition, message);
      },
      "value"_a, "condition"_a, "message"_a);
  bind_creation(module);
  bind_random(module);
  bind_reductions(module);
  bind_scans(module);
  bind_gathering(module);
  bind_networks(module);
  bind_optimizers(module);
}

}  // namespace ascus::python
