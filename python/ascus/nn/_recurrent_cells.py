"""Single steps of recurrent layers, for `x` [batch, input_size] and states [batch, hidden_size]."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.nn._recurrent import _nonlinearity
from ascus.nn._weights import make_parameter, or_uniform
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import of_rank


class RNNCellBase(Cell):
    """The weights of a step with `num_chunks` gates."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        has_bias: bool,
        num_chunks: int,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.input_size = _arguments.integer(self.cls_name, "input_size", input_size, at_least=1)
        self.hidden_size = _arguments.integer(self.cls_name, "hidden_size", hidden_size, at_least=1)
        self.has_bias = _arguments.flag(self.cls_name, "has_bias", has_bias)
        gates, init = num_chunks * hidden_size, or_uniform(None, hidden_size)
        self.weight_ih = make_parameter("weight_ih", init, (gates, input_size), dtype)
        self.weight_hh = make_parameter("weight_hh", init, (gates, hidden_size), dtype)
        self.bias_ih = make_parameter("bias_ih", init, (gates,), dtype) if has_bias else None
        self.bias_hh = make_parameter("bias_hh", init, (gates,), dtype) if has_bias else None

    def _weights_for(self, x: Tensor, *states: Tensor) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None]:
        owner = self.cls_name
        batch, features = of_rank(owner, "x", x, 2).shape
        _arguments.one_of(owner, "the number of features", features, self.input_size)
        for state in states:
            _arguments.one_of(
                owner, "the shape of a state", checked_tensor(owner, state).shape, (batch, self.hidden_size)
            )
        return self._cast((self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh))


class RNNCell(RNNCellBase):
    """One step of `RNN`: returns the next state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        has_bias: bool = True,
        nonlinearity: str = "tanh",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias, 1, dtype)
        _nonlinearity("RNNCell", nonlinearity)
        self.nonlinearity = nonlinearity

    def construct(self, x: Tensor, hx: Tensor) -> Tensor:
        weight_ih, weight_hh, bias_ih, bias_hh = self._weights_for(x, hx)
        activate = _nonlinearity("RNNCell", self.nonlinearity)
        return activate(_core.dense(x, weight_ih, bias_ih) + _core.dense(hx, weight_hh, bias_hh))


class GRUCell(RNNCellBase):
    """One step of `GRU`: returns the next state."""

    def __init__(
        self, input_size: int, hidden_size: int, has_bias: bool = True, dtype: dtypes.Type = dtypes.float32
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias, 3, dtype)

    def construct(self, x: Tensor, hx: Tensor) -> Tensor:
        weights = self._weights_for(x, hx)
        return _core.gru(x[None], hx, *weights, False)[0]


class LSTMCell(RNNCellBase):
    """One step of `LSTM`: takes and returns the state `(h, c)`."""

    def __init__(
        self, input_size: int, hidden_size: int, has_bias: bool = True, dtype: dtypes.Type = dtypes.float32
    ) -> None:
        super().__init__(input_size, hidden_size, has_bias, 4, dtype)

    def construct(self, x: Tensor, hx: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        if not isinstance(hx, tuple | list) or len(hx) != 2:
            raise TypeError("LSTMCell: hx must be a pair of Tensors (h, c)")
        weight_ih, weight_hh, bias_ih, bias_hh = self._weights_for(x, *hx)
        bias = None if bias_ih is None or bias_hh is None else bias_ih + bias_hh
        h, c = _core.lstm(x[None], *hx, weight_ih, weight_hh, bias, False)
        return h[0], c[0]
