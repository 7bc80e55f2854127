"""How an update rule is applied to tensors in place: to all of them, or to some of their rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from numbers import Number

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._compile import jit
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_tensor, checked_tensor, widened
from ascus.ops._guards import integers, unwrapped
from ascus.ops._primitive import Primitive
from ascus.ops._update_rules import State

Rule = Callable[..., State]
#: From this many elements on, one fused pass over memory repays compiling it.
_WORTH_COMPILING = 2**14


@cache
def _compiled(rule: Rule) -> Rule:
    compiled: Rule = jit(rule)
    return compiled


class Update(Primitive):
    """An operator that overwrites its state. Updates never overlap, so `use_locking` changes nothing."""

    #: Whether integer and complex state is accepted too.
    _takes_any_numbers = False

    def __init__(self, use_locking: bool = False) -> None:
        self._configure(use_locking=use_locking)

    def _configure(self, numbers: dict[str, tuple[float, str]] | None = None, **flags: bool) -> None:
        """Checks and records the settings. A number comes with the interval in which it must lie."""
        name = type(self).__name__
        checked = {
            key: _arguments.number(name, key, _arguments.of_type(name, key, value, float), interval)
            for key, (value, interval) in (numbers or {}).items()
        }
        Primitive.__init__(self, name, **checked, **_arguments.flags(name, **flags), side_effect_mem=True)

    def _check_numbers(self, **coefficients: tuple[Operand, str]) -> None:
        """Raises for a coefficient that is a number outside its interval."""
        for name, (value, interval) in coefficients.items():
            if not isinstance(value, Tensor):
                _arguments.number(self.name, name, value, interval)

    def _working_dtype(self, state: Sequence[Tensor]) -> dtypes.Type:
        for x in state:
            if checked_tensor(self.name, x).shape != state[0].shape:
                raise ValueError(
                    f"{self.name}: the state must have one shape, but has {state[0].shape} and {x.shape}"
                )
            if not (x.is_floating_point() or (self._takes_any_numbers and x.dtype is not dtypes.bool_)):
                raise TypeError(f"{self.name}: cannot update a tensor of {x.dtype}")
        if state[0].dtype in (dtypes.float16, dtypes.bfloat16):
            return dtypes.float32
        return state[0].dtype if state[0].is_floating_point() or state[0].is_complex() else dtypes.float64

    def _coefficient(self, value: Operand, dtype: dtypes.Type) -> Tensor:
        _arguments.of_type(self.name, "a coefficient", value, Number, Tensor)
        if isinstance(value, Tensor) and value.size != 1:
            raise ValueError(f"{self.name}: a coefficient must have one element, but has shape {value.shape}")
        return _core.reshape(as_tensor(value, dtype), ())

    def _advanced(
        self,
        rule: Rule,
        state: Sequence[Tensor],
        grad: Tensor,
        coefficients: Sequence[Operand],
        **options: bool,
    ) -> State:
        """The next state, in the dtypes of the present one."""
        dtype = self._working_dtype(state)
        if checked_tensor(self.name, grad).shape != state[0].shape:
            raise ValueError(
                f"{self.name}: the gradient must have shape {state[0].shape}, but has {grad.shape}"
            )
        operands = [_core.cast(x, dtype) for x in (*state, grad)]
        if grad._is_concrete() and grad.size >= _WORTH_COMPILING:
            rule, operands = _compiled(rule), [x.value() for x in operands]
        results = rule(*operands, *(self._coefficient(value, dtype) for value in coefficients), **options)
        return tuple(_core.cast(new, old.dtype) for new, old in zip(results, state, strict=True))

    def _apply(
        self, rule: Rule, state: Sequence[Tensor], grad: Tensor, *coefficients: Operand, **options: bool
    ) -> State:
        """Advances all of `state`, and gives its new values."""
        return written(state, self._advanced(rule, state, grad, coefficients, **options))


class PlainUpdate(Update):
    """An update with no settings."""

    def __init__(self) -> None:
        self._configure()


class NesterovUpdate(Update):
    """An update that can step by where its momentum is about to be."""

    def __init__(self, use_locking: bool = False, use_nesterov: bool = False) -> None:
        self._configure(use_locking=use_locking, use_nesterov=use_nesterov)


class RowUpdate(Update):
    """An update whose gradient covers the rows that `indices` lists. Those of a repeated row add up."""

    #: Whether an index out of range is passed over, as for one shard of a table, rather than an IndexError.
    _skips_missing_rows = False

    def _listed(self, var: Tensor, grad: Tensor, indices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The rows, their gradients, and whether each exists. One that does not is row 0, with zeros."""
        rows = integers(self.name, "indices", indices)
        checked_tensor(self.name, grad)
        if rows.ndim != 1 or var.ndim == 0 or grad.shape != rows.shape + var.shape[1:]:
            raise ValueError(
                f"{self.name}: the gradient {grad.shape} must have a row of the variable {var.shape} "
                f"for each of a vector of indices {rows.shape}"
            )
        exists = ((rows >= 0) & (rows < var.shape[0])).reshape(rows.shape + (1,) * (var.ndim - 1))
        if not self._skips_missing_rows:
            return unwrapped(rows, var.shape[0]), widened(grad), exists
        return _core.where(exists.reshape(rows.shape), rows, 0), _core.where(exists, widened(grad), 0), exists

    def _apply_to_rows(
        self,
        rule: Rule,
        state: Sequence[Tensor],
        grad: Tensor,
        indices: Tensor,
        *coefficients: Operand,
        **options: bool,
    ) -> State:
        """Advances the listed rows of `state`. It gives views of that, since copies would cost far more."""
        self._working_dtype(state)
        rows, grad, exists = self._listed(state[0], grad, indices)
        group = _core.searchsorted(
            _core.gather(rows, _core.argsort(rows, 0, False, rows.shape[0]), 0), rows, False
        )

        def shared(values: Tensor, mode: ScatterMode) -> Tensor:
            """For each listing of a row, the values of all its listings combined."""
            return _core.gather(_core.scatter(_core.zeros_like(values), group, values, mode, 0), group, 0)

        old = [_core.gather(x, rows, 0) for x in state]
        new = self._advanced(rule, old, shared(grad, ScatterMode.Add), coefficients, **options)
        if self._skips_missing_rows:
            is_touched = shared(exists, ScatterMode.Max)
            new = tuple(
                _core.where(is_touched, after, before) for after, before in zip(new, old, strict=True)
            )
        for x, part in zip(state, new, strict=True):
            _core.scatter_into(x, x.shape, rows, part, ScatterMode.Replace, 0)
        return tuple(x.value() for x in state)


def written(state: Sequence[Tensor], values: Sequence[Tensor]) -> State:
    """Overwrites each tensor of `state` with its value, and gives the values."""
    for x, value in zip(state, values, strict=True):
        x._write(value)
    return tuple(values)
