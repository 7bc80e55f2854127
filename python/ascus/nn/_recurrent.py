"""Recurrent layers over whole sequences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.nn._basic import Dropout
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter, or_uniform

State = tuple[Tensor, ...]


class _Lengths:
    """Where each sequence of a batch ends, for tensors [time, batch, features]."""

    def __init__(self, owner: str, lengths: Tensor, steps: int, batch: int) -> None:
        _arguments.of_type(owner, "seq_length", lengths, Tensor)
        _arguments.one_of(owner, "the dtype of seq_length", lengths.dtype, dtypes.int32, dtypes.int64)
        _arguments.one_of(owner, "the shape of seq_length", lengths.shape, (batch,))
        fits = _core.all(lengths <= steps, (0,))
        lengths = _core.checked(lengths, fits, f"{owner}: a seq_length is more than the number of steps")
        self._last = _core.reshape(lengths, (1, batch, 1)) - 1
        self._time = _core.reshape(_core.iota(steps, lengths.dtype), (steps, 1, 1))
        self._inside = self._time <= self._last

    def reverse(self, x: Tensor) -> Tensor:
        """Each sequence backwards, with its padding still at the end."""
        return self._take(x, _core.where(self._inside, self._last - self._time, self._time))

    def mask(self, x: Tensor) -> Tensor:
        """Zeros in place of the padding."""
        return _core.where(self._inside, x, _core.full((), x.dtype, 0))

    def final(self, x: Tensor, initial: Tensor) -> Tensor:
        """Each sequence's last step, or `initial` for an empty one."""
        return _core.where(self._last >= 0, self._take(x, self._last), initial)[0]

    @staticmethod
    def _take(x: Tensor, times: Tensor) -> Tensor:
        return _core.take_along_axis(x, _core.broadcast_to(times, (len(times), *x.shape[1:])), 0)


class _Recurrent(Cell):
    """Stacked layers in one or both directions. A subclass says what one direction of one layer does."""

    _GATES: int

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.input_size = _arguments.integer(self.cls_name, "input_size", input_size, at_least=1)
        self.hidden_size = _arguments.integer(self.cls_name, "hidden_size", hidden_size, at_least=1)
        self.num_layers = _arguments.integer(self.cls_name, "num_layers", num_layers, at_least=1)
        self.has_bias = _arguments.flag(self.cls_name, "has_bias", has_bias)
        self.batch_first = _arguments.flag(self.cls_name, "batch_first", batch_first)
        self.dropout = _arguments.number(self.cls_name, "dropout", dropout, "[0, 1)")
        self.bidirectional = _arguments.flag(self.cls_name, "bidirectional", bidirectional)
        self.dropout_op = Dropout(p=self.dropout)
        self._directions = ("", "_reverse") if bidirectional else ("",)

        gates, init = self._GATES * hidden_size, or_uniform(None, hidden_size)
        for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")[: 4 if has_bias else 2]:
            for layer in range(num_layers):
                inputs = hidden_size * len(self._directions) if layer else input_size
                shape = {"weight_ih": (gates, inputs), "weight_hh": (gates, hidden_size)}.get(kind, (gates,))
                for direction in self._directions:
                    name = f"{kind}_l{layer}{direction}"
                    setattr(self, name, make_parameter(name, init, shape, dtype))

    def _layer(self, x: Tensor, initial: State, weights: State, biases: State, reverse: bool) -> State:
        """Each part of the state after every step, the output first. `biases` is empty or (ih, hh)."""
        raise NotImplementedError

    def _stack(
        self, x: Tensor, hx: Sequence[Tensor | None], seq_length: Tensor | None
    ) -> tuple[Tensor, State]:
        if x.ndim != 3 or x.shape[2] != self.input_size or x.shape[int(self.batch_first)] == 0:
            axes = "batch, time" if self.batch_first else "time, batch"
            raise ValueError(
                f"{self.cls_name}: the input must be [{axes}, {self.input_size}] with time > 0, "
                f"but has shape {x.shape}"
            )
        if self.batch_first:
            x = _core.swapaxes(x, 0, 1)
        lengths = None if seq_length is None else _Lengths(self.cls_name, seq_length, *x.shape[:2])
        initial = zip(*(_core.unstack(self._initial(x, state), 0) for state in hx), strict=True)
        finals = []
        for layer in range(self.num_layers):
            if layer:
                x = self.dropout_op(x)
            runs = [self._sweep(x, next(initial), f"l{layer}{way}", lengths) for way in self._directions]
            outputs = tuple(output for output, _ in runs)
            x = _core.concatenate(outputs, 2) if self.bidirectional else outputs[0]
            finals += [final for _, final in runs]
        state = tuple(_core.stack(states, 0) for states in zip(*finals, strict=True))
        return (_core.swapaxes(x, 0, 1) if self.batch_first else x), state

    def _initial(self, x: Tensor, state: Tensor | None) -> Tensor:
        shape = self.num_layers * len(self._directions), x.shape[1], self.hidden_size
        if state is None:
            return _core.full(shape, x.dtype, 0)
        if state.shape != shape:
            raise ValueError(
                f"{self.cls_name}: an initial state must have shape {shape}, but got {state.shape}"
            )
        return state

    def _sweep(
        self, x: Tensor, initial: State, suffix: str, lengths: _Lengths | None
    ) -> tuple[Tensor, State]:
        """One direction of one layer: its outputs and its final state."""
        weights, biases = (
            tuple(self._cast(getattr(self, f"{kind}_{source}_{suffix}")) for source in sources)
            for kind, sources in (("weight", ("ih", "hh")), ("bias", ("ih", "hh") if self.has_bias else ()))
        )
        reverse = suffix.endswith("_reverse")
        if lengths is None:
            states = self._layer(x, initial, weights, biases, reverse)
            return states[0], tuple(state[0 if reverse else -1] for state in states)
        # Masking the input keeps a NaN in the padding out of the gradients.
        x = lengths.mask(x)
        states = self._layer(lengths.reverse(x) if reverse else x, initial, weights, biases, False)
        final = tuple(lengths.final(state, first) for state, first in zip(states, initial, strict=True))
        return lengths.mask(lengths.reverse(states[0]) if reverse else states[0]), final


class LSTM(_Recurrent):
    """Stacked LSTM layers over `x` [time, batch, input_size], or [batch, time, ...] with `batch_first`.

    `lstm(x, hx=None, seq_length=None)` returns `(output, (h, c))`. States are [layers * directions, batch,
    hidden_size] and start as zeros. Steps from `seq_length[i]` on give zeros and leave the state alone.
    """

    _GATES = 4

    def construct(
        self, x: Tensor, hx: State | None = None, seq_length: Tensor | None = None
    ) -> tuple[Tensor, State]:
        if hx is None:
            return self._stack(x, (None, None), seq_length)
        if not isinstance(hx, tuple | list) or len(hx) != 2 or not all(isinstance(s, Tensor) for s in hx):
            raise TypeError(f"{self.cls_name}: hx must be a pair of Tensors (h, c)")
        return self._stack(x, hx, seq_length)

    def _layer(self, x: Tensor, initial: State, weights: State, biases: State, reverse: bool) -> State:
        (h, c), (weight_ih, weight_hh) = initial, weights
        return _core.lstm(x, h, c, weight_ih, weight_hh, biases[0] + biases[1] if biases else None, reverse)


class _OneState(_Recurrent):
    def construct(
        self, x: Tensor, hx: Tensor | None = None, seq_length: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        if hx is not None:
            _arguments.of_type(self.cls_name, "hx", hx, Tensor)
        output, (h,) = self._stack(x, (hx,), seq_length)
        return output, h


class GRU(_OneState):
    """Stacked GRU layers, used like `LSTM`, but with one state: a call returns `(output, h)`."""

    _GATES = 3

    def _layer(self, x: Tensor, initial: State, weights: State, biases: State, reverse: bool) -> State:
        (weight_ih, weight_hh), (bias_ih, bias_hh) = weights, biases or (None, None)
        return (_core.gru(x, initial[0], weight_ih, weight_hh, bias_ih, bias_hh, reverse),)


def _nonlinearity(owner: str, name: str) -> Callable[[Tensor], Tensor]:
    return (
        _core.tanh if _arguments.one_of(owner, "nonlinearity", name, "tanh", "relu") == "tanh" else _core.relu
    )


class RNN(_OneState):
    """Stacked Elman layers, used like `GRU`. The keyword `nonlinearity` is "tanh" or "relu"."""

    _GATES = 1

    def __init__(self, *args: Any, nonlinearity: str = "tanh", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _nonlinearity("RNN", nonlinearity)
        self.nonlinearity = nonlinearity

    def _layer(self, x: Tensor, initial: State, weights: State, biases: State, reverse: bool) -> State:
        activate, order = _nonlinearity("RNN", self.nonlinearity), -1 if reverse else 1
        states = [initial[0]]
        for step in _core.unstack(_core.dense(x, weights[0], biases[0] + biases[1] if biases else None), 0)[
            ::order
        ]:
            states.append(activate(step + _core.dense(states[-1], weights[1], None)))
        return (_core.stack(states[1:][::order], 0),)
