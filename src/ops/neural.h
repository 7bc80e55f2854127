#pragma once

#include "core/tensor.h"

// The composites that networks are made of. All take floating tensors, and compute halves in float32.

namespace ascus {

Tensor softmax(const Tensor& x, std::int64_t axis);
Tensor log_softmax(const Tensor& x, std::int64_t axis);
Tensor gelu(const Tensor& x, bool approximate);

/// One loss per row of `logits` [..., classes]. `labels` are class numbers [...] (an IndexError when out of
/// range) if `sparse`, else probabilities shaped like `logits`.
Tensor softmax_cross_entropy(const Tensor& logits, const Tensor& labels, bool sparse);

/// Normalises over the axes from `begin_axis` on; `gamma` and `beta` broadcast against `x`.
Tensor layer_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, std::int64_t begin_axis,
                  double epsilon);

/// Normalises each channel (axis 1) by its own statistics. Returns the result, then the mean and the
/// biased variance, both [channels] and in the compute type.
Tensors batch_norm_training(const Tensor& x, const Tensor& gamma, const Tensor& beta, double epsilon);
Tensor batch_norm_inference(const Tensor& x, const Tensor& gamma, const Tensor& beta, const Tensor& mean,
                            const Tensor& variance, double epsilon);

/// `softmax(query @ key.T * scale + mask) @ value` over the last two axes. `mask` may be absent.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                 double scale);

/// One direction of one LSTM layer over `x` [time, batch, in], with gates in the order i, f, g, o.
/// `bias` [4 * hidden] may be absent. Returns the hidden and the cell state after every step, each
/// [time, batch, hidden] and in the time order of `x`.
Tensors lstm(const Tensor& x, const Tensor& h0, const Tensor& c0, const Tensor& weight_ih,
             const Tensor& weight_hh, const Tensor& bias, bool reverse);
/// The same for a GRU, with gates in the order r, z, n. Returns the hidden state after every step.
Tensor gru(const Tensor& x, const Tensor& h0, const Tensor& weight_ih, const Tensor& weight_hh,
           const Tensor& bias_ih, const Tensor& bias_hh, bool reverse);

}  // namespace ascus
