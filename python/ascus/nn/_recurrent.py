"""Recurrent layers over whole sequences."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.nn._basic import Dropout
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter, or_uniform

State = tuple[Tensor, Tensor]


class _Lengths:
    """Where each sequence of a batch ends, for tensors [time, batch, features]."""

    def __init__(self, lengths: Tensor, steps: int, batch: int) -> None:
        _arguments.of_type("LSTM", "seq_length", lengths, Tensor)
        _arguments.one_of("LSTM", "the dtype of seq_length", lengths.dtype, dtypes.int32, dtypes.int64)
        _arguments.one_of("LSTM", "the shape of seq_length", lengths.shape, (batch,))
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


class LSTM(Cell):
    """Stacked LSTM layers over `x` [time, batch, input_size], or [batch, time, ...] with `batch_first`.

    `lstm(x, hx=None, seq_length=None)` returns `(output, (h, c))`. States are [layers * directions, batch,
    hidden_size] and start as zeros. Steps from `seq_length[i]` on give zeros and leave the state alone.
    """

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
        self.input_size = _arguments.integer("LSTM", "input_size", input_size, at_least=1)
        self.hidden_size = _arguments.integer("LSTM", "hidden_size", hidden_size, at_least=1)
        self.num_layers = _arguments.integer("LSTM", "num_layers", num_layers, at_least=1)
        self.has_bias = _arguments.flag("LSTM", "has_bias", has_bias)
        self.batch_first = _arguments.flag("LSTM", "batch_first", batch_first)
        self.dropout = _arguments.number("LSTM", "dropout", dropout, "[0, 1)")
        self.bidirectional = _arguments.flag("LSTM", "bidirectional", bidirectional)
        self.dropout_op = Dropout(p=self.dropout)
        self._directions = ("", "_reverse") if bidirectional else ("",)

        gates, init = 4 * hidden_size, or_uniform(None, hidden_size)
        for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")[: 4 if has_bias else 2]:
            for layer in range(num_layers):
                inputs = hidden_size * len(self._directions) if layer else input_size
                shape = {"weight_ih": (gates, inputs), "weight_hh": (gates, hidden_size)}.get(kind, (gates,))
                for direction in self._directions:
                    name = f"{kind}_l{layer}{direction}"
                    setattr(self, name, make_parameter(name, init, shape, dtype))

    def construct(
        self, x: Tensor, hx: State | None = None, seq_length: Tensor | None = None
    ) -> tuple[Tensor, State]:
        if x.ndim != 3 or x.shape[2] != self.input_size or x.shape[int(self.batch_first)] == 0:
            axes = "batch, time" if self.batch_first else "time, batch"
            raise ValueError(
                f"LSTM: the input must be [{axes}, {self.input_size}] with time > 0, but has shape {x.shape}"
            )
        if self.batch_first:
            x = _core.swapaxes(x, 0, 1)
        lengths = None if seq_length is None else _Lengths(seq_length, *x.shape[:2])
        initial = zip(*(_core.unstack(state, 0) for state in self._initial_state(x, hx)), strict=True)
        finals = []
        for layer in range(self.num_layers):
            if layer:
                x = self.dropout_op(x)
            runs = [self._sweep(x, next(initial), f"l{layer}{way}", lengths) for way in self._directions]
            outputs = tuple(output for output, _ in runs)
            x = _core.concatenate(outputs, 2) if self.bidirectional else outputs[0]
            finals += [final for _, final in runs]
        h, c = (_core.stack(states, 0) for states in zip(*finals, strict=True))
        return (_core.swapaxes(x, 0, 1) if self.batch_first else x), (h, c)

    def _initial_state(self, x: Tensor, hx: State | None) -> State:
        shape = self.num_layers * len(self._directions), x.shape[1], self.hidden_size
        if hx is None:
            zeros = _core.full(shape, x.dtype, 0)
            return zeros, zeros
        if not isinstance(hx, tuple | list) or len(hx) != 2 or not all(isinstance(s, Tensor) for s in hx):
            raise TypeError("LSTM: hx must be a pair of Tensors (h, c)")
        for state in hx:
            if state.shape != shape:
                raise ValueError(f"LSTM: h and c must have shape {shape}, but got {state.shape}")
        return hx

    def _sweep(
        self, x: Tensor, initial: State, suffix: str, lengths: _Lengths | None
    ) -> tuple[Tensor, State]:
        """One direction of one layer: its outputs and its final state."""
        weights = self._cast((getattr(self, f"weight_ih_{suffix}"), getattr(self, f"weight_hh_{suffix}")))
        bias = None
        if self.has_bias:
            bias = self._cast(getattr(self, f"bias_ih_{suffix}") + getattr(self, f"bias_hh_{suffix}"))
        reverse = suffix.endswith("_reverse")
        if lengths is None:
            h, c = _core.lstm(x, *initial, *weights, bias, reverse)
            end = 0 if reverse else -1
            return h, (h[end], c[end])
        # Masking the input keeps a NaN in the padding out of the gradients.
        x = lengths.mask(x)
        h, c = _core.lstm(lengths.reverse(x) if reverse else x, *initial, *weights, bias, False)
        final = lengths.final(h, initial[0]), lengths.final(c, initial[1])
        return lengths.mask(lengths.reverse(h) if reverse else h), final
