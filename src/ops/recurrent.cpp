#include "ops/recurrent.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/composite.h"
#include "ops/creation.h"
#include "ops/dividing.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/neural.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus {
namespace {

/// The times in the order of a sweep.
Axes times(std::size_t steps, bool reverse) {
  Axes order = all_axes(steps);
  if (reverse) std::ranges::reverse(order);
  return order;
}

Tensors split_gates(const Tensor& gates, std::size_t count) {
  return split(gates, Shape(count, gates.dim(1) / static_cast<std::int64_t>(count)), 1);
}

Type with_features(Type sequence, Dim features) {
  sequence.shape.back() = features;
  return sequence;
}

/// The state before each step, given that after it.
Tensor states_before(const Tensor& after, const Tensor& initial, bool reverse) {
  const Tensor rest = narrow(after, 0, reverse ? 1 : 0, after.dim(0) - 1);
  const Tensor first = expand_dims(initial, 0);
  return concatenate(reverse ? Tensors{rest, first} : Tensors{first, rest}, 0);
}

/// The gradient of the weight in `dense(x, weight)`, over a whole sequence.
Tensor weight_gradient(const Tensor& g, const Tensor& x) {
  const Dim rows = x.dim(0) * x.dim(1);
  return matmul(swapaxes(reshape(g, {rows, g.dim(2)}), 0, 1), reshape(x, {rows, x.dim(2)}));
}

/// (x, h0, c0, weight_ih, weight_hh[, bias]) to (h, c, gates)
Tensors lstm_layer(Inputs in, bool reverse) {
  const Tensor from_inputs = dense(in[0], in[3], in.size() == 6 ? in[5] : Tensor());
  return ascus::bind(*std::make_shared<LstmSweep>(reverse), Tensors{from_inputs, in[1], in[2], in[4]});
}

Tensors lstm_layer_derivative(const Backward& b, bool reverse) {
  if (b.cotangents[2]) return {};
  Tensors operands{b.outputs[2], b.outputs[1], b.inputs[2], b.inputs[4], cotangent_of(b, 0)};
  if (b.cotangents[1]) operands.push_back(b.cotangents[1]);
  const Tensors swept = ascus::bind(*std::make_shared<LstmSweepGradient>(reverse), operands);
  const Tensor& g = swept[0];
  Tensors gradients{
      b.wanted[0] ? matmul(g, b.inputs[3]) : Tensor(), swept[1], swept[2],
      b.wanted[3] ? weight_gradient(g, b.inputs[0]) : Tensor(),
      b.wanted[4] ? weight_gradient(g, states_before(b.outputs[0], b.inputs[1], reverse)) : Tensor()};
  if (b.inputs.size() == 6) gradients.push_back(sum(g, {0, 1}));
  return gradients;
}

/// (x, h0, weight_ih, weight_hh, bias_ih, bias_hh) to (h, gates)
Tensors gru_layer(Inputs in, bool reverse) {
  return ascus::bind(*std::make_shared<GruSweep>(reverse),
                     Tensors{dense(in[0], in[2], in[4]), in[1], in[3], in[5]});
}

Tensors gru_layer_derivative(const Backward& b, bool reverse) {
  if (b.cotangents[1]) return {};
  const Tensor before = states_before(b.outputs[0], b.inputs[1], reverse);
  const Tensors swept = ascus::bind(*std::make_shared<GruSweepGradient>(reverse),
                                    Tensors{b.outputs[1], before, b.inputs[3], b.cotangent()});
  return {b.wanted[0] ? matmul(swept[0], b.inputs[2]) : Tensor(),
          swept[2],
          b.wanted[2] ? weight_gradient(swept[0], b.inputs[0]) : Tensor(),
          b.wanted[3] ? weight_gradient(swept[1], before) : Tensor(),
          sum(swept[0], {0, 1}),
          sum(swept[1], {0, 1})};
}

/// Checks a layer's operands one by one, and collects them in their compute type.
class LayerOperands {
 public:
  LayerOperands(std::string_view op, const Tensor& x, const Tensor& weight_hh) : op_(op), input_(x.type()) {
    require_floating(x, op);
    if (x.rank() != 3 || x.dim(0) == 0 || weight_hh.rank() != 2) {
      throw ValueError(
          "{}: needs an input [time, batch, features] of at least one step and a matrix weight_hh, but got "
          "{} and {}",
          op, x.type(), weight_hh.type());
    }
    tensors_.push_back(widen(x));
  }

  void add(std::string_view what, const Tensor& operand, const Shape& shape) {
    if (operand.dtype() != input_.dtype) {
      throw TypeError("{}: {} is {}, but must have the dtype of the input {}", op_, what, operand.type(),
                      input_);
    }
    if (operand.shape() != shape) {
      throw ValueError("{}: for the input {}, {} must have shape {}, but is {}", op_, input_, what, shape,
                       operand.type());
    }
    tensors_.push_back(widen(operand));
  }

  Tensors apply(bool reverse, Tensors (*layer)(Inputs, bool),
                Tensors (*derivative)(const Backward&, bool)) const {
    return composite(
        op_, {{"reverse", reverse}}, tensors_, [=](Inputs in) { return layer(in, reverse); },
        [=](const Backward& backward) { return derivative(backward, reverse); });
  }

 private:
  std::string_view op_;
  Type input_;
  Tensors tensors_;
};

}  // namespace

Types LstmSweep::infer(Inputs inputs) const {
  const Type states = with_features(inputs[0].type(), inputs[1].dim(1));
  return {states, states, inputs[0].type()};
}

Tensors LstmSweep::decompose(Inputs inputs) const {
  const Tensors from_inputs = unstack(inputs[0], 0);
  Tensor h = inputs[1];
  Tensor c = inputs[2];
  Tensors hidden(from_inputs.size());
  Tensors cells(from_inputs.size());
  Tensors gates(from_inputs.size());
  for (const std::int64_t t : times(from_inputs.size(), reverse)) {
    const Tensors sums = split_gates(from_inputs[t] + dense(h, inputs[3]), 4);
    const Tensors open{sigmoid(sums[0]), sigmoid(sums[1]), tanh(sums[2]), sigmoid(sums[3])};
    cells[t] = c = open[1] * c + open[0] * open[2];
    hidden[t] = h = open[3] * tanh(c);
    gates[t] = concatenate(open, 1);
  }
  return {stack(hidden, 0), stack(cells, 0), stack(gates, 0)};
}

Tensors LstmSweepGradient::decompose(Inputs inputs) const {
  const Tensors gates = unstack(inputs[0], 0);
  const Tensors cells = unstack(inputs[1], 0);
  const Tensors earlier_cells = unstack(states_before(inputs[1], inputs[2], reverse), 0);
  const Tensors of_hidden = unstack(inputs[4], 0);
  const Tensors of_cells = inputs.size() == 6 ? unstack(inputs[5], 0) : Tensors();
  Tensor of_h = zeros_like(inputs[2]);
  Tensor of_c = of_h;
  Tensors of_sums(gates.size());
  for (const std::int64_t t : times(gates.size(), !reverse)) {
    const Tensors open = split_gates(gates[t], 4);
    const Tensor squashed = tanh(cells[t]);
    of_h = of_h + of_hidden[t];
    of_c = of_c + of_h * open[3] * (1 - square(squashed));
    if (!of_cells.empty()) of_c = of_c + of_cells[t];
    of_sums[t] = concatenate(
        Tensors{of_c * open[2] * open[0] * (1 - open[0]), of_c * earlier_cells[t] * open[1] * (1 - open[1]),
                of_c * open[0] * (1 - square(open[2])), of_h * squashed * open[3] * (1 - open[3])},
        1);
    of_c = of_c * open[1];
    of_h = matmul(of_sums[t], inputs[3]);
  }
  return {stack(of_sums, 0), of_h, of_c};
}

Types GruSweep::infer(Inputs inputs) const {
  const Dim hidden = inputs[1].dim(1);
  return {with_features(inputs[0].type(), hidden), with_features(inputs[0].type(), 4 * hidden)};
}

Tensors GruSweep::decompose(Inputs inputs) const {
  const Tensors from_inputs = unstack(inputs[0], 0);
  Tensor h = inputs[1];
  Tensors hidden(from_inputs.size());
  Tensors gates(from_inputs.size());
  for (const std::int64_t t : times(from_inputs.size(), reverse)) {
    const Tensors of_x = split_gates(from_inputs[t], 3);
    const Tensors of_h = split_gates(dense(h, inputs[2], inputs[3]), 3);
    const Tensor r = sigmoid(of_x[0] + of_h[0]);
    const Tensor z = sigmoid(of_x[1] + of_h[1]);
    const Tensor n = tanh(of_x[2] + r * of_h[2]);
    hidden[t] = h = (1 - z) * n + z * h;
    gates[t] = concatenate(Tensors{n, r, z, of_h[2]}, 1);
  }
  return {stack(hidden, 0), stack(gates, 0)};
}

Types GruSweepGradient::infer(Inputs inputs) const {
  const Type shares = with_features(inputs[0].type(), inputs[2].dim(0));
  return {shares, shares, {shares.dtype, inputs[1].shape().slice(1, 3)}};
}

Tensors GruSweepGradient::decompose(Inputs inputs) const {
  const Tensors gates = unstack(inputs[0], 0);
  const Tensors before = unstack(inputs[1], 0);
  const Tensors of_hidden = unstack(inputs[3], 0);
  Tensor of_h = zeros_like(before[0]);
  Tensors of_inputs(gates.size());
  Tensors of_states(gates.size());
  for (const std::int64_t t : times(gates.size(), !reverse)) {
    const Tensors open = split_gates(gates[t], 4);
    const Tensor& n = open[0];
    const Tensor& r = open[1];
    const Tensor& z = open[2];
    of_h = of_h + of_hidden[t];
    const Tensor of_n = of_h * (1 - z) * (1 - square(n));
    const Tensor of_r = of_n * open[3] * r * (1 - r);
    const Tensor of_z = of_h * (before[t] - n) * z * (1 - z);
    of_inputs[t] = concatenate(Tensors{of_r, of_z, of_n}, 1);
    of_states[t] = concatenate(Tensors{of_r, of_z, of_n * r}, 1);
    of_h = of_h * z + matmul(of_states[t], inputs[2]);
  }
  return {stack(of_inputs, 0), stack(of_states, 0), of_h};
}

Tensors lstm(const Tensor& x, const Tensor& h0, const Tensor& c0, const Tensor& weight_ih,
             const Tensor& weight_hh, const Tensor& bias, bool reverse) {
  LayerOperands operands("lstm", x, weight_hh);
  const Dim hidden = weight_hh.dim(1);
  operands.add("the hidden state", h0, {x.dim(1), hidden});
  operands.add("the cell state", c0, {x.dim(1), hidden});
  operands.add("weight_ih", weight_ih, {4 * hidden, x.dim(2)});
  operands.add("weight_hh", weight_hh, {4 * hidden, hidden});
  if (bias) operands.add("the bias", bias, {4 * hidden});
  const Tensors sequences = operands.apply(reverse, lstm_layer, lstm_layer_derivative);
  return {cast(sequences[0], x.dtype()), cast(sequences[1], x.dtype())};
}

Tensor gru(const Tensor& x, const Tensor& h0, const Tensor& weight_ih, const Tensor& weight_hh,
           const Tensor& bias_ih, const Tensor& bias_hh, bool reverse) {
  LayerOperands operands("gru", x, weight_hh);
  const Dim hidden = weight_hh.dim(1);
  operands.add("the hidden state", h0, {x.dim(1), hidden});
  operands.add("weight_ih", weight_ih, {3 * hidden, x.dim(2)});
  operands.add("weight_hh", weight_hh, {3 * hidden, hidden});
  const Tensor zeros = constant({x.dtype(), {3 * hidden}}, false);
  operands.add("bias_ih", bias_ih ? bias_ih : zeros, zeros.shape());
  operands.add("bias_hh", bias_hh ? bias_hh : zeros, zeros.shape());
  return cast(operands.apply(reverse, gru_layer, gru_layer_derivative)[0], x.dtype());
}

std::optional<Division> Sweep::divide(Inputs inputs, const Types& results) const {
  Division division = divide_aligned(inputs, results, {0, -1});
  division.operands[weight_position()] = Ints(2, Division::kWhole);
  division.flops = 2 * static_cast<double>(inputs[weight_position()].size()) *
                   static_cast<double>(inputs[0].dim(0) * inputs[0].dim(1));
  return division;
}

}  // namespace ascus
