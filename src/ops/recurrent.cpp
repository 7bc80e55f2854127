#include "core/error.h"
#include "ops/composite.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/neural.h"
#include "ops/view.h"

namespace ascus {
namespace {

/// (x, h0, c0, weight_ih, weight_hh[, bias])
Tensors unrolled_lstm(Inputs in, bool reverse) {
  // The inputs' share of the gates does not depend on the state, so all steps take it from one product.
  const Tensors from_inputs =
      unstack(dense(widen(in[0]), widen(in[3]), in.size() == 6 ? widen(in[5]) : Tensor()), 0);
  const Tensor weight_hh = widen(in[4]);
  Tensor h = widen(in[1]);
  Tensor c = widen(in[2]);
  const std::size_t steps = from_inputs.size();
  Tensors hidden(steps);
  Tensors cells(steps);
  for (std::size_t i = 0; i < steps; ++i) {
    const std::size_t t = reverse ? steps - 1 - i : i;
    const Tensors gates = split(from_inputs[t] + dense(h, weight_hh), Shape(4, h.dim(1)), 1);
    cells[t] = c = sigmoid(gates[1]) * c + sigmoid(gates[0]) * tanh(gates[2]);
    hidden[t] = h = sigmoid(gates[3]) * tanh(c);
  }
  return {cast(stack(hidden, 0), in[0].dtype()), cast(stack(cells, 0), in[0].dtype())};
}

}  // namespace

Tensors lstm(const Tensor& x, const Tensor& h0, const Tensor& c0, const Tensor& weight_ih,
             const Tensor& weight_hh, const Tensor& bias, bool reverse) {
  require_floating(x, "lstm");
  if (x.rank() != 3 || x.dim(0) == 0 || weight_hh.rank() != 2) {
    throw ValueError(
        "lstm: needs an input [time, batch, features] of at least one step and a matrix weight_hh, but got "
        "{} and {}",
        x.type(), weight_hh.type());
  }
  const Dim hidden = weight_hh.dim(1);
  Tensors operands{x};
  const auto add_operand = [&](std::string_view what, const Tensor& operand, const Shape& shape) {
    if (operand.dtype() != x.dtype()) {
      throw TypeError("lstm: {} is {}, but must have the dtype of the input {}", what, operand.type(),
                      x.type());
    }
    if (operand.shape() != shape) {
      throw ValueError("lstm: for the input {}, {} must have shape {}, but is {}", x.type(), what, shape,
                       operand.type());
    }
    operands.push_back(operand);
  };
  add_operand("the hidden state", h0, {x.dim(1), hidden});
  add_operand("the cell state", c0, {x.dim(1), hidden});
  add_operand("weight_ih", weight_ih, {4 * hidden, x.dim(2)});
  add_operand("weight_hh", weight_hh, {4 * hidden, hidden});
  if (bias) add_operand("the bias", bias, {4 * hidden});
  return composite("lstm", {{"reverse", reverse}}, operands,
                   [reverse](Inputs in) { return unrolled_lstm(in, reverse); });
}

}  // namespace ascus
