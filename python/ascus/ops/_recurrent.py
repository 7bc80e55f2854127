"""Recurrent layers over whole sequences [time, batch, features], with their weights as operands."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._dropout import dropout
from ascus.ops._guards import wide_floating
from ascus.ops._primitive import Primitive

__all__ = ["LSTM", "DynamicGRUV2", "DynamicRNN"]

Tensors = tuple[Tensor, ...]


def _shaped(op: str, name: str, x: Tensor, *shapes: tuple[int, ...]) -> Tensor:
    """`x` as it is worked, in the first of the shapes that it may have."""
    if checked_tensor(op, x).shape not in shapes:
        raise ValueError(f"{op}: {name} must have shape {shapes[0]}, but has {x.shape}")
    return _core.reshape(wide_floating(op, x), shapes[0])


def _sequence(op: str, x: Tensor) -> Tensor:
    if checked_tensor(op, x).ndim != 3 or 0 in x.shape[::2]:
        raise ValueError(f"{op}: the input must be [time, batch, features], but has shape {x.shape}")
    return wide_floating(op, x)


def _projected_lstm(
    x: Tensor, h: Tensor, c: Tensor, weights: Sequence[Tensor], bias: Tensor | None, reverse: bool
) -> Tensors:
    """An LSTM whose output is multiplied by a third weight, as a plain one with that weight in its loop."""
    weight_ih, weight_hh, projection = weights
    # The initial state is projected already, so it enters as more input, at the first step only.
    later = x.shape[0] - 1
    initial = _core.pad(h[None], (later if reverse else 0, 0, 0), (0 if reverse else later, 0, 0))
    x, weight_ih = _core.concatenate([x, initial], 2), _core.concatenate([weight_ih, weight_hh], 1)
    outputs, cells = _core.lstm(x, _core.zeros_like(c), c, weight_ih, weight_hh @ projection, bias, reverse)
    return _core.dense(outputs, projection), cells


class LSTM(Primitive):
    """Stacked LSTM layers. A call gives the output, the last `h` and `c`, and two placeholders.

    `w` holds, each for every layer and direction in turn: the input weights, the recurrent weights, the
    projections, and the biases. A second set of biases may follow, and is added to the first.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int,
        has_bias: bool,
        bidirectional: bool,
        dropout: float,
        proj_size: int = 0,
    ) -> None:
        sizes = {"input_size": input_size, "hidden_size": hidden_size, "num_layers": num_layers}
        super().__init__(
            "LSTM",
            **{name: _arguments.integer("LSTM", name, size, at_least=1) for name, size in sizes.items()},
            **_arguments.flags("LSTM", has_bias=has_bias, bidirectional=bidirectional),
            dropout=_arguments.number(
                "LSTM", "dropout", _arguments.of_type("LSTM", "dropout", dropout, float), "[0, 1]"
            ),
            proj_size=_arguments.integer("LSTM", "proj_size", proj_size, at_least=0),
            num_directions=2 if bidirectional else 1,
        )
        if proj_size >= hidden_size:
            raise ValueError(f"LSTM: proj_size must be below hidden_size {hidden_size}, but is {proj_size}")

    def __call__(self, input: Tensor, h: Tensor, c: Tensor, w: Tensor) -> Tensors:
        x = _sequence("LSTM", input)
        x = _shaped("LSTM", "the input", x, (*x.shape[:2], self.input_size))
        leading = self.num_layers * self.num_directions, x.shape[1]
        h = _shaped("LSTM", "h", h, (*leading, self.proj_size or self.hidden_size))
        c = _shaped("LSTM", "c", c, (*leading, self.hidden_size))
        weights, finals = self._unpacked(wide_floating("LSTM", w)), []
        for layer in range(self.num_layers):
            x, outputs = dropout(x, self.dropout, training=layer > 0), []
            for reverse in (False, True)[: self.num_directions]:
                i = layer * self.num_directions + reverse
                weight_ih, weight_hh, projection, *biases = weights[i]
                bias = reduce(_core.add, biases) if biases else None
                if self.proj_size:
                    states = _projected_lstm(x, h[i], c[i], (weight_ih, weight_hh, projection), bias, reverse)
                else:
                    states = _core.lstm(x, h[i], c[i], weight_ih, weight_hh, bias, reverse)
                outputs.append(states[0])
                finals.append([state[0 if reverse else -1] for state in states])
            x = _core.concatenate(outputs, 2)
        results = x, *(_core.stack(states, 0) for states in zip(*finals, strict=True))
        placeholders = (_core.full((1, 1), input.dtype, 0) for _ in range(2))
        return *(_core.cast(result, input.dtype) for result in results), *placeholders

    def _unpacked(self, w: Tensor) -> list[list[Tensor]]:
        """For each direction of each layer, its three weights and its biases."""
        gates, outputs = 4 * self.hidden_size, self.proj_size or self.hidden_size
        count = self.num_layers * self.num_directions
        widths = [
            self.input_size if i < self.num_directions else outputs * self.num_directions
            for i in range(count)
        ]
        shapes: list[tuple[int, ...]] = [(gates, width) for width in widths]
        shapes += [(gates, outputs)] * count + [(self.proj_size, self.hidden_size)] * count
        least = sum(map(math.prod, shapes))
        sizes = [least + sets * gates * count for sets in ((1, 2) if self.has_bias else (0,))]
        _arguments.one_of("LSTM", "the size of w", w.size, *sizes)
        shapes += [(gates,)] * ((w.size - least) // gates)
        parts = _core.split(w.reshape(-1), [math.prod(shape) for shape in shapes], 0)
        shaped = [_core.reshape(part, shape) for part, shape in zip(parts, shapes, strict=True)]
        return [shaped[i::count] for i in range(count)]


class _DynamicLayer(Primitive):
    """One layer in one direction, which gives its gates at every step beside its state."""

    def _configure(self, **settings: object) -> None:
        name = type(self).__name__
        kinds = {"direction": str, "cell_depth": int, "keep_prob": float, "cell_clip": float, "num_proj": int}
        for setting, kind in (kinds | {"activation": str, "time_major": bool, "is_training": bool}).items():
            _arguments.of_type(name, setting, settings[setting], kind)
        # The operands have no room for the weights that other values would need.
        fixed = {
            "direction": "UNIDIRECTIONAL",
            "cell_depth": 1,
            "num_proj": 0,
            "activation": "tanh",
            "keep_prob": 1,
        }
        for setting, value in fixed.items():
            _arguments.one_of(name, setting, settings[setting], value)
        Primitive.__init__(self, name, **settings)

    def _time_first(self, x: Tensor, seq_length: None) -> Tensor:
        _arguments.of_type(self.name, "seq_length", seq_length, type(None))
        is_swapped = not self.time_major and checked_tensor(self.name, x).ndim == 3
        return _sequence(self.name, _core.swapaxes(x, 0, 1) if is_swapped else x)

    def _results(self, sequences: Sequence[Tensor], like: Sequence[Tensor]) -> Tensors:
        laid_out = sequences if self.time_major else [_core.swapaxes(x, 0, 1) for x in sequences]
        return tuple(_core.cast(x, model.dtype) for x, model in zip(laid_out, like, strict=True))

    def _clipped(self, state: Tensor) -> Tensor:
        return (
            _core.minimum(_core.maximum(state, -self.cell_clip), self.cell_clip)
            if self.cell_clip > 0
            else state
        )


def _before_each_step(first: Tensor, states: Tensor) -> Tensor:
    return _core.concatenate([first[None], states[:-1]], 0)


def _parts(x: Tensor, count: int) -> Tensors:
    return _core.split(x, [x.shape[-1] // count] * count, -1)


class DynamicRNN(_DynamicLayer):
    """An LSTM layer. The columns of `w` [inputs + hidden, 4 * hidden] are for the gates i, j, f and o.

    A call gives the sequences y, h (the same), c, i, j, f, o and tanh(c). A positive `cell_clip` bounds c.
    """

    def __init__(
        self,
        cell_type: str = "LSTM",
        direction: str = "UNIDIRECTIONAL",
        cell_depth: int = 1,
        use_peephole: bool = False,
        keep_prob: float = 1.0,
        cell_clip: float = -1.0,
        num_proj: int = 0,
        time_major: bool = True,
        activation: str = "tanh",
        forget_bias: float = 0.0,
        is_training: bool = True,
    ) -> None:
        name = "DynamicRNN"
        _arguments.one_of(name, "cell_type", _arguments.of_type(name, "cell_type", cell_type, str), "LSTM")
        _arguments.one_of(name, "use_peephole", _arguments.flag(name, "use_peephole", use_peephole), False)
        _arguments.of_type(name, "forget_bias", forget_bias, float)
        self._configure(
            cell_type=cell_type, use_peephole=use_peephole, forget_bias=forget_bias, direction=direction,
            cell_depth=cell_depth, keep_prob=keep_prob, cell_clip=cell_clip, num_proj=num_proj,
            time_major=time_major, activation=activation, is_training=is_training,
        )  # fmt: skip

    def __call__(
        self, x: Tensor, w: Tensor, b: Tensor, seq_length: None, init_h: Tensor, init_c: Tensor
    ) -> Tensors:
        op, inputs = self.name, self._time_first(x, seq_length)
        (_, batch, width), hidden = inputs.shape, checked_tensor(op, b).size // 4
        weight = _shaped(op, "w", w, (width + hidden, 4 * hidden))
        bias = _shaped(op, "b", b, (4 * hidden,))
        bias = _core.where(_core.iota(4 * hidden) // hidden == 2, bias + self.forget_bias, bias)
        h0, c0 = (_shaped(op, "a state", s, (batch, hidden), (1, batch, hidden)) for s in (init_h, init_c))

        def step(now: Tensor, h: Tensor, c: Tensor) -> Tensors:
            i, j, f, o = _parts(_core.concatenate([now, h], -1) @ weight + bias, 4)
            i, j, f, o = i.sigmoid(), j.tanh(), f.sigmoid(), o.sigmoid()
            c = self._clipped(f * c + i * j)
            return o * c.tanh(), c, i, j, f, o, c.tanh()

        if self.cell_clip > 0:
            steps: list[Tensors] = [(h0, c0)]
            for now in _core.unstack(inputs, 0):
                steps.append(step(now, *steps[-1][:2]))
            h, c, *gates = (_core.stack(sequence, 0) for sequence in zip(*steps[1:], strict=True))
        else:
            engine_weight, engine_bias = (_reordered(x, (0, 2, 1, 3)) for x in (weight, bias))
            h, c = _core.lstm(
                inputs, h0, c0, engine_weight[:width].T, engine_weight[width:].T, engine_bias, False
            )
            gates = list(step(inputs, _before_each_step(h0, h), _before_each_step(c0, c))[2:])
        return self._results([h, h.copy(), c, *gates], [b, x, *[b] * 6])


def _reordered(x: Tensor, order: Sequence[int]) -> Tensor:
    """The equal parts of the last axis in another order."""
    parts = _parts(x, len(order))
    return _core.concatenate([parts[i] for i in order], -1)


class DynamicGRUV2(_DynamicLayer):
    """A GRU layer, with weights [inputs, 3 * hidden] and [hidden, 3 * hidden] in the order `gate_order`.

    A call gives the sequences y, h (the same), the update and reset gates, the candidate, and the state's
    share of the candidate. Without `reset_after`, the state is reset before its product with the weight.
    """

    def __init__(
        self,
        direction: str = "UNIDIRECTIONAL",
        cell_depth: int = 1,
        keep_prob: float = 1.0,
        cell_clip: float = -1.0,
        num_proj: int = 0,
        time_major: bool = True,
        activation: str = "tanh",
        gate_order: str = "rzh",
        reset_after: bool = True,
        is_training: bool = True,
    ) -> None:
        name = "DynamicGRUV2"
        _arguments.of_type(name, "gate_order", gate_order, str)
        self._configure(
            gate_order=_arguments.one_of(name, "gate_order", gate_order, "rzh", "zrh"),
            reset_after=_arguments.flag(name, "reset_after", reset_after),
            direction=direction, cell_depth=cell_depth, keep_prob=keep_prob, cell_clip=cell_clip,
            num_proj=num_proj, time_major=time_major, activation=activation, is_training=is_training,
        )  # fmt: skip

    def __call__(
        self,
        x: Tensor,
        weight_input: Tensor,
        weight_hidden: Tensor,
        bias_input: Tensor | None,
        bias_hidden: Tensor | None,
        seq_length: None,
        init_h: Tensor,
    ) -> Tensors:
        op, inputs = self.name, self._time_first(x, seq_length)
        (_, batch, width), hidden = inputs.shape, init_h.shape[-1] if checked_tensor(op, init_h).ndim else 0
        h0 = _shaped(op, "init_h", init_h, (batch, hidden))

        def arranged(name: str, operand: Tensor | None, *rows: int) -> Tensor:
            if operand is None and not rows:
                return _core.constant((3 * hidden,), inputs.dtype, 0)
            order = (0, 1, 2) if self.gate_order == "rzh" else (1, 0, 2)
            return _reordered(_shaped(op, name, operand, (*rows, 3 * hidden)), order)  # type: ignore[arg-type]

        w_input, w_hidden = (
            arranged("weight_input", weight_input, width),
            arranged("weight_hidden", weight_hidden, hidden),
        )
        b_input, b_hidden = arranged("bias_input", bias_input), arranged("bias_hidden", bias_hidden)

        def step(now: Tensor, h: Tensor) -> Tensors:
            (r, z, n), (state_r, state_z, share) = (
                _parts(now @ w_input + b_input, 3),
                _parts(h @ w_hidden + b_hidden, 3),
            )
            reset, update = (r + state_r).sigmoid(), (z + state_z).sigmoid()
            if not self.reset_after:
                share = (reset * h) @ w_hidden[:, 2 * hidden :] + b_hidden[2 * hidden :]
            new = (n + (reset * share if self.reset_after else share)).tanh()
            return self._clipped(new + update * (h - new)), update, reset, new, share

        if self.cell_clip > 0 or not self.reset_after:
            steps: list[Tensors] = [(h0,)]
            for now in _core.unstack(inputs, 0):
                steps.append(step(now, steps[-1][0]))
            h, *gates = (_core.stack(sequence, 0) for sequence in zip(*steps[1:], strict=True))
        else:
            h = _core.gru(inputs, h0, w_input.T, w_hidden.T, b_input, b_hidden, False)
            gates = list(step(inputs, _before_each_step(h0, h))[1:])
        model = next(operand for operand in (bias_input, bias_hidden, init_h) if operand is not None)
        return self._results([h, h.copy(), *gates], [model] * 6)
