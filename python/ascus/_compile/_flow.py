"""What rewritten code calls in place of Python's control flow.

On ordinary values each does just what Python would. On a traced tensor it records a graph node.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CellType
from typing import Any

from ascus import _core
from ascus import dtype as dtypes
from ascus._compile import _regions, _state
from ascus._compile._joining import Unused
from ascus._compile._numbers import TracedNumber, as_scalar, traced_number
from ascus._compile._places import Entry
from ascus._compile._signals import Fallback, leave_to_eager_mode
from ascus._size import Size
from ascus._tensor import Tensor

Body = Callable[[], object]
Thunk = Callable[[], Any]

#: How the statements being run were left, if they were.
_ONWARD, _CONTINUE, _BREAK, _RETURN = range(4)
#: A `for` that a tensor may end is unrolled, since its items can be anything. A longer `range` is not.
_LONGEST_UNROLLED_RANGE = 64
_LONGEST_UNROLLED = 2000


def _is_traced(value: Any) -> bool:
    return isinstance(value, Tensor) and value.size == 1 and _state.is_tracing() and not value._is_concrete()


def truth(value: Any) -> Any:
    """`bool(value)`."""
    if not _is_traced(value):
        return bool(value)
    return TracedNumber(_core.cast(_core.reshape(_core.value_of(value), ()), dtypes.bool_))


def negation(value: Any) -> Any:
    """`not value`."""
    return TracedNumber(_core.logical_not(truth(value))) if _is_traced(value) else not value


def decided(test: Any) -> Any:
    """A test that must have its answer now, as a comprehension's filter must. The answer becomes a guard."""
    return _regions.decide(truth(test)) if _is_traced(test) else test


def run_if(test: Any, action: Body) -> None:
    """`if test: action()`, for Ascus's own code, which is never rewritten."""
    if _is_traced(test):
        _pick(truth(test), [lambda: None, action])
    elif test:
        action()


def _pick(index: Tensor, options: Sequence[Thunk], roots: Iterable[Any] = ()) -> Any:
    """`options[index]()`."""
    result = Entry({}, "result")
    arms = [lambda option=option: result.set(option()) for option in options]
    _regions.branch(index, arms, _regions.Scope([*options, *roots], [result], frozenset))
    return result.get()


def choose(test: Any, if_true: Thunk, if_false: Thunk) -> Any:
    """`if_true() if test else if_false()`."""
    if not _is_traced(test):
        return if_true() if test else if_false()
    return _pick(negation(test), [if_true, if_false])


def _short_circuit(first: Any, second: Thunk, stops_at: bool, only_truth: bool) -> Any:
    if not _is_traced(first):
        return first if bool(first) == stops_at else second()
    options = (lambda: stops_at, lambda: truth(second())) if only_truth else (lambda: first, second)
    return _pick(negation(first) if stops_at else truth(first), options, [second])


def both(first: Any, second: Thunk, only_truth: bool) -> Any:
    """`first and second()`; with `only_truth`, anything as true as that."""
    return _short_circuit(first, second, False, only_truth)


def either(first: Any, second: Thunk, only_truth: bool) -> Any:
    """`first or second()`, likewise."""
    return _short_circuit(first, second, True, only_truth)


def compare(left: Any, links: Sequence[tuple[Callable[[Any, Any], Any], Thunk]], only_truth: bool) -> Any:
    """A chain such as `a < b <= c`."""
    (relation, operand), *rest = links
    right = operand()
    return (
        both(relation(left, right), lambda: compare(right, rest, only_truth), only_truth)
        if rest
        else relation(left, right)
    )


def subscript(container: Any, key: Any) -> Any:
    """`container[key]`, where a tensor may index a tuple, a list or a container of Cells."""
    is_sequence = isinstance(container, tuple | list) or (
        _state.is_cell(container) and hasattr(container, "__len__")
    )
    if not (is_sequence and _is_traced(key)) or key.is_floating_point():
        return container[key]
    items = list(container)
    position = _core.cast(_core.reshape(_core.value_of(key), ()), dtypes.int64)
    leave_to_eager_mode(unless=(position >= -len(items)) & (position < len(items)))
    position %= max(len(items), 1)
    if all(callable(item) for item in items):
        return lambda *args, **kwargs: _pick(
            position, [functools.partial(item, *args, **kwargs) for item in items]
        )
    return _pick(position, [lambda item=item: item for item in items])


class _Range:
    """A `range` with a bound that has no value yet."""

    def __init__(self, *bounds: Any) -> None:
        self.start, self.stop, self.step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.start, self.stop, self.step))


def _integer(value: Any) -> Any:
    if isinstance(value, Size):
        return TracedNumber(as_scalar(value))
    return (
        _number(value, dtypes.int64)
        if _is_traced(value) and not value.is_floating_point()
        else operator.index(value)
    )


def _number(value: Tensor, dtype: dtypes.Type) -> Any:
    # As a Python number, it would have no gradient.
    return traced_number(_core.stop_gradient(_core.cast(_core.reshape(_core.value_of(value), ()), dtype)))


def at_run_time(number: Any) -> Any:
    """The same integer, but in a trace one that has no value yet."""
    if not _state.is_tracing():
        return number
    return TracedNumber(_core.cast(_core.effects_token(), dtypes.int64)) * _integer(number)


def _extreme(is_better: Callable[[Any, Any], Any], *args: Any) -> Any:
    best, *others = args[0] if len(args) == 1 else args
    for other in others:
        best = choose(is_better(other, best), lambda other=other: other, lambda best=best: best)  # type: ignore[misc]
    return best


def _quantify(combine: Callable[[Any, Thunk, bool], Any], items: Iterable[Any]) -> Any:
    result: Any = combine is both
    for item in items:
        result = truth(combine(result, lambda item=item: item, True))  # type: ignore[misc]
        if result is (combine is either):
            break
    return result


def contains(item: Any, container: Any) -> Any:
    """`item in container`."""
    if _state.is_tracing():
        if isinstance(container, Tensor) and isinstance(matches := container == item, Tensor):
            return truth(matches.any())
        if isinstance(container, tuple | list) and any(map(_is_traced, (item, *container))):
            return _quantify(either, (other is item or other == item for other in container))
    return item in container


_ON_TRACED: dict[Any, Callable[..., Any]] = {
    bool: truth,
    int: lambda value: _number(value, dtypes.int64),
    float: lambda value: _number(value, dtypes.float64),
    range: lambda *bounds: _Range(*map(_integer, bounds)),
    max: functools.partial(_extreme, operator.gt),
    min: functools.partial(_extreme, operator.lt),
}
#: The names whose calls go through `call`.
BUILTINS = frozenset({"all", "any", *(function.__name__ for function in _ON_TRACED)})


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A call by the name of a builtin that would ask a tensor for its value."""
    if kwargs or not _state.is_tracing() or not any(function is known for known in (all, any, *_ON_TRACED)):
        return function(*args, **kwargs)
    if function in (all, any) and len(args) == 1:
        return _quantify(both if function is all else either, args[0])
    operands = (
        args[0] if function in (max, min) and len(args) == 1 and isinstance(args[0], tuple | list) else args
    )
    is_replaced = function in _ON_TRACED and any(map(_is_traced, operands))
    return _ON_TRACED[function](*args) if is_replaced else function(*args)


def raising(exception: Thunk) -> Any:
    """What a `raise` raises. Its message may show a traced tensor: the eager call makes the real one."""
    attempt = _state.thread.attempt
    if attempt is None or not attempt.is_in_region:
        return exception()
    before, attempt.is_raising = attempt.is_raising, True
    try:
        return exception()
    finally:
        attempt.is_raising = before


class Frame:
    """One call of a rewritten function. Its jumps set `jump`, and what follows them checks that."""

    def __init__(self, variables: Callable[[], object]) -> None:
        cells: Sequence[CellType] = variables.__closure__ or ()
        self._variables = frozenset(map(id, cells))
        self.jump: Any = _ONWARD
        self.result: Any = Unused
        #: The values that `jump` can have.
        self._possible = {_ONWARD}

    def returns(self, value: Any) -> None:
        self.result = value
        self._set(_RETURN)

    def breaks(self) -> None:
        self._set(_BREAK)

    def continues(self) -> None:
        self._set(_CONTINUE)

    def finish(self) -> Any:
        """What the function returns."""
        result, self.result = self.result, Unused
        return None if result is Unused else result

    def _set(self, jump: int) -> None:
        self.jump, self._possible = jump, {jump}

    def _settle(self, possible: set[int]) -> None:
        self._possible = possible
        if len(possible) == 1:
            (self.jump,) = possible

    def _clear(self, jump: int) -> None:
        if jump in self._possible:
            self.jump = self.jump * (self.jump != jump)
            self._settle(self._possible - {jump} | {_ONWARD})

    def _scope(self, *roots: Any) -> _regions.Scope:
        places = [Entry(vars(self), "jump"), Entry(vars(self), "result")]
        return _regions.Scope(
            roots, places, lambda: self._variables if self._possible == {_RETURN} else frozenset()
        )

    def _branch(self, test: Any, if_true: Body, if_false: Body, *roots: Any) -> None:
        before = self._possible
        after: set[int] = set()

        def arm(body: Body) -> None:
            self._possible = before
            body()
            after.update(self._possible)

        _regions.branch(negation(test), [lambda: arm(if_true), lambda: arm(if_false)], self._scope(*roots))
        self._settle(after if _is_traced(self.jump) else {self.jump})

    def branch(self, test: Any, if_true: Body, if_false: Body = lambda: None) -> None:
        """`if`."""
        if _is_traced(test):
            self._branch(test, if_true, if_false, if_true, if_false)
        else:
            (if_true if test else if_false)()

    def proceed(self, rest: Body, *roots: Any, otherwise: Body = lambda: None) -> None:
        """Runs `rest` unless there has been a jump."""
        if not _is_traced(self.jump) or _ONWARD not in self._possible:
            (rest if self._possible == {_ONWARD} else otherwise)()
            return

        def onward() -> None:
            self._set(_ONWARD)
            rest()

        def jumped() -> None:
            self._settle(self._possible - {_ONWARD})
            otherwise()

        self._branch(self.jump == _ONWARD, onward, jumped, rest, *roots)

    def _is_going(self, test: Thunk) -> Any:
        if _ONWARD not in self._possible:
            return False
        return truth(both(self.jump == _ONWARD, test, True))

    def _finish_loop(self, otherwise: Body | None) -> None:
        if otherwise is None:
            self._clear(_BREAK)
        else:
            self.proceed(otherwise, otherwise=lambda: self._clear(_BREAK))

    def while_loop(self, test: Thunk, body: Body, otherwise: Body | None, *roots: Any) -> None:
        """`while`, and its `else`."""
        after = set(self._possible)

        def turn() -> Any:
            self._set(_ONWARD)
            body()
            self._clear(_CONTINUE)
            after.update(self._possible)
            return self._is_going(test)

        going, unrolled, began = self._is_going(test), 0, _core.next_serial()
        while going is not False:
            if going is not True:
                scope = self._scope(test, body, *roots)
                if not _regions.loop(going, lambda: as_scalar(turn()), scope, unrolled, began):
                    self._settle(after if _is_traced(self.jump) else {self.jump})
                    break
                unrolled += 1
            going = turn()
        self._finish_loop(otherwise)

    def for_loop(self, items: Any, body: Callable[[Any], object], otherwise: Body | None) -> None:
        """`for`, and its `else`."""
        if isinstance(items, _Range):
            return self._count(items, body, otherwise)
        for done, item in enumerate(items, 1):
            self.proceed(functools.partial(body, item), body)
            self._clear(_CONTINUE)
            if _ONWARD not in self._possible:
                break
            if not _is_traced(self.jump):
                continue
            if isinstance(items, range) and len(items) > _LONGEST_UNROLLED_RANGE:
                return self._count(items[done:], body, otherwise)
            if done > _LONGEST_UNROLLED and (attempt := _state.thread.attempt):
                raise attempt.end(Fallback("a tensor decides when a long loop over an iterator ends"))
        return self._finish_loop(otherwise)

    def _count(self, bounds: range | _Range, body: Callable[[Any], object], otherwise: Body | None) -> None:
        counter, stop, step = [bounds.start], bounds.stop, bounds.step
        if _is_traced(step) or step == 0:
            leave_to_eager_mode(unless=as_scalar(step != 0))

        def turn() -> None:
            item, counter[0] = counter[0], counter[0] + step
            body(item)

        self.while_loop(lambda: (stop - counter[0]) * step > 0, turn, otherwise, body)
