"""A server keeps whole Parameters, and steps their optimizer once every worker has sent gradients."""

from __future__ import annotations

import io
import pickle
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

from ascus import _core
from ascus._parameter import Parameter
from ascus._tensor import Generation, Tensor
from ascus.ops._sparse._tensors import RowTensor

#: A whole gradient, or the numbers of some rows with theirs.
Gradient = Tensor | tuple[Tensor, Tensor]


def stand_in(rank: int, dtype: Any) -> Tensor:
    """Takes the place, in an optimizer, of a tensor that someone else updates."""
    return _core.full((1,) * rank, dtype, 1)


class Keeper:
    """Each public method is a request, whose first argument is the worker's number.

    Their threads take turns.
    """

    def __init__(self, worker_count: int) -> None:
        self._worker_count = worker_count
        self._changed = threading.Condition()
        self._parameters: dict[int, Parameter] = {}
        self._optimizers: dict[int, tuple[Any, dict[int, Parameter]]] = {}
        self._arrived: dict[int, dict[int, Mapping[int, Gradient]]] = {}
        self._steps: dict[int, int] = {}
        self._failure: Exception | None = None

    def answer(self, worker: int, request: bytes) -> bytes:
        """The pickle of the result, or of the exception."""
        try:
            name, *arguments = pickle.loads(request)
            with self._changed:
                try:
                    return pickle.dumps(getattr(self, name)(worker, *arguments))
                finally:
                    self._changed.notify_all()
        except Exception as error:
            return pickle.dumps(error)

    def abandon(self, error: Exception) -> None:
        """Has every request that waits, now or later, fail."""
        with self._changed:
            self._failure = self._failure or error
            self._changed.notify_all()

    def _await(self, condition: Callable[[], bool]) -> None:
        self._changed.wait_for(lambda: condition() or self._failure is not None)
        if not condition() and self._failure is not None:
            raise self._failure

    def create(self, worker: int, key: int, first: Generation | Tensor | int | None, is_sparse: bool) -> None:
        """From an initializer, a value or another key. Worker 0's stands."""
        if worker == 0 and first is not None:
            value = (
                self._parameters[first]
                if isinstance(first, int)
                else first
                if isinstance(first, Tensor)
                else first()
            )
            self._parameters[key] = Parameter(value, f"kept{key}")
            self._parameters[key]._is_sparse = is_sparse
        self._await(lambda: key in self._parameters)

    def read(self, worker: int, key: int, rows: Tensor | None) -> Tensor:
        return (
            self._parameters[key].value() if rows is None else _core.gather(self._parameters[key], rows, 0, 0)
        )

    def write(self, worker: int, key: int, value: Tensor) -> None:
        self._parameters[key].set_data(value)

    def adopt(self, worker: int, number: int, pickled: bytes | None) -> None:
        """Takes worker 0's optimizer.

        In it, a Parameter is ours, or a setting that workers send, or another's.
        """
        if worker == 0 and pickled is not None:
            made: dict[int, Parameter] = {}
            parameters = self._parameters

            class Unpickler(pickle.Unpickler):
                def persistent_load(self, described: tuple[int, int | None, Tensor]) -> Parameter:
                    serial, key, value = described
                    return parameters[key] if key in parameters else made.setdefault(serial, Parameter(value))

            self._optimizers[number] = Unpickler(io.BytesIO(pickled)).load(), made
        self._await(lambda: number in self._optimizers)

    def step(
        self,
        worker: int,
        number: int,
        gradients: Mapping[int, Gradient],
        settings: Mapping[int, Tensor],
        divisor: int,
    ) -> dict[int, Tensor]:
        """Returns the new value of each weight whose gradient was whole. Gradients are by position."""
        optimizer, made = self._optimizers[number]
        step, arrived = self._steps.get(number, 0), self._arrived.setdefault(number, {})
        arrived[worker] = gradients
        for serial, value in settings.items() if worker == 0 else ():
            made[serial].set_data(value)
        if len(arrived) == self._worker_count:
            terms = [each for _, each in sorted(self._arrived.pop(number).items())]
            try:
                optimizer(
                    tuple(
                        _total([each[position] for each in terms], weight, divisor)
                        if position in gradients
                        else _core.zeros_like(weight)
                        for position, weight in enumerate(optimizer.parameters)
                    )
                )
            except Exception as error:
                self._failure = error
                raise
            self._steps[number] = step + 1
        self._await(lambda: self._steps.get(number, 0) > step)
        return {
            position: optimizer.parameters[position].value()
            for position, g in gradients.items()
            if isinstance(g, Tensor)
        }


def _total(terms: Sequence[Any], weight: Parameter, divisor: int) -> Tensor | RowTensor:
    if isinstance(terms[0], Tensor):
        total: Tensor = reduce(_core.add, terms) / divisor
        return total
    rows, values = (_core.concatenate(column, 0) for column in zip(*terms, strict=True))
    return RowTensor(rows, values / divisor, weight.shape)
