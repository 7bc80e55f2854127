"""Tracing Python functions as the branches of a `cond` node, or as the body of a `while` node.

Each runs once in a region of its own. What it does to Python's places, and to tensors in place, is undone and
becomes the node's results. Where the alternatives have no one description (a tensor or None, lists of two
lengths), the choice is made for the call being traced and becomes a guard: each outcome has its own graph.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ascus import _core
from ascus import dtype as dtypes
from ascus._compile import _joining, _places, _state
from ascus._compile._attempt import Attempt, Site
from ascus._compile._joining import DTypeMismatch, Mismatch, Template, Unused
from ascus._compile._places import Place, Snapshot, Unbound, Variable
from ascus._compile._signals import DeadEnd, Fallback, Refusal, leave_to_eager_mode
from ascus._tensor import Tensor

Body = Callable[[], object]


class Scope(NamedTuple):
    """What a statement's bodies can change."""

    #: The user's functions, whose variables are found from them.
    roots: Sequence[Any]
    #: The places that the code around the statement keeps for itself.
    places: Sequence[Place]
    #: After a body has run: the places, by key, that nothing will read if it is the one taken.
    unread: Callable[[], frozenset[Any]]


class _Written(Place):
    """A tensor from outside that a region wrote to. The region itself restores it."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor, self.key = tensor, ("tensor", _core.Memory(tensor).serial)

    def get(self) -> Tensor:
        return _core.value_of(self.tensor)

    def set(self, value: Tensor) -> None:
        self.tensor._write(value)


class _Outcome(NamedTuple):
    region: _core.Region
    values: Snapshot
    unread: frozenset[Any]


def _attempt() -> Attempt:
    attempt = _state.thread.attempt
    assert attempt is not None
    return attempt


def _enter(scope: Scope) -> Snapshot:
    found = _places.reachable(scope.roots, enters_children=False)
    places = {place.key: place for place in (*found, *_attempt().attributes, *scope.places)}
    return _places.snapshot(places.values())


def _run(site: Site, region: _core.Region, body: Body, scope: Scope, entry: Snapshot) -> _Outcome | None:
    """Traces `body` and undoes it. None if it raises, as it then would whenever it was reached."""
    attempt = _attempt()
    try:
        with attempt.inside(site):
            region.run(body)
        return _Outcome(region, _places.snapshot(entry), scope.unread())
    except DeadEnd:
        return None
    except Exception as error:
        attempt.diagnose(error)
        return None
    finally:
        _places.restore(entry)


def _extract(templates: dict[Place, Template], values: Snapshot) -> list[Tensor]:
    return [
        tensor
        for place, template in templates.items()
        for tensor in _joining.extract(
            template, place.get() if isinstance(place, _Written) else values[place]
        )
    ]


def _assign(templates: dict[Place, Template], tensors: Iterator[Tensor]) -> None:
    for place, template in templates.items():
        place.set(_joining.build(template, tensors))


def _join(site: Site, place: Place, values: Sequence[Any]) -> Template:
    """A variable that cannot be joined is often a temporary. Left unbound, it matters only if it is read."""
    try:
        return _joining.join(values)
    except Mismatch as mismatch:
        if not isinstance(place, Variable):
            raise
        _attempt().unjoined[place.name] = site, mismatch.with_traceback(None)
        return _joining.Same(Unbound)


def decide(index: Tensor) -> int:
    """The value of `index` in this call, as a guard."""
    _attempt().has_guards = True
    return int(_core.as_size(index))


def branch(index: Tensor, arms: Sequence[Body], scope: Scope) -> None:
    """Runs `arms[index]`, for a scalar that has no value yet and is not negative."""
    attempt = _attempt()
    site = attempt.site(is_loop=False)
    if not attempt.is_decided(site):
        try:
            return _trace_arms(site, index, arms, scope)
        except DTypeMismatch as mismatch:
            raise attempt.end(Refusal(site.dtype_error("result", mismatch))) from None
        except Mismatch:
            pass
    arms[decide(index)]()
    return None


def _trace_arms(site: Site, index: Tensor, arms: Sequence[Body], scope: Scope) -> None:
    entry = _enter(scope)
    began = _core.next_serial()
    outcomes: dict[int, _Outcome] = {}
    for number, arm in enumerate(arms):
        if number == len(arms) - 1 and not outcomes:
            leave_to_eager_mode(unless=_core.cast(index, dtypes.int64) == number)
            return _run_last_hope(arm)
        if outcome := _run(site, _core.Region(), arm, scope, entry):
            outcomes[number] = outcome

    templates: dict[Place, Template] = {}
    for place, before in entry.items():
        if not all(place.is_same(before, outcome.values[place]) for outcome in outcomes.values()):
            for outcome in outcomes.values():
                if place.key in outcome.unread:
                    outcome.values[place] = Unused
            values = [outcome.values[place] for outcome in outcomes.values()]
            templates[place] = _join(site, place, values if len(values) > 1 else [*values, Unused])
    written = {
        place.key: place for outcome in outcomes.values() for place in map(_Written, outcome.region.written())
    }
    for place in written.values():
        templates[place] = _joining.join([outcome.region.run(place.get) for outcome in outcomes.values()])

    if len(outcomes) < len(arms):
        positions = [list(outcomes).index(n) if n in outcomes else -1 for n in range(len(arms))]
        index = Tensor(positions)[_core.cast(index, dtypes.int64)]
        leave_to_eager_mode(unless=index >= 0)
    results = [
        outcome.region.run(partial(_extract, templates, outcome.values)) for outcome in outcomes.values()
    ]
    _assign(templates, iter(_core.cond(index, [outcome.region for outcome in outcomes.values()], results)))
    for outcome in outcomes.values():
        _link(site, templates, outcome.values, began)
    return None


def _link(site: Site, templates: dict[Place, Template], values: Snapshot, began: int) -> None:
    """Notes that what the places hold now may be the tensors that they held in `values`."""
    named = [(place, template) for place, template in templates.items() if not isinstance(place, _Written)]
    pairs = [
        pair for place, template in named for pair in _joining.paired(template, place.get(), values[place])
    ]
    _attempt().aliases.link(site, pairs, began)


def _run_last_hope(arm: Body) -> None:
    """Runs the only arm that may not raise. If it does, no handler may take that for the only exception."""
    try:
        arm()
    except Exception as error:
        _attempt().diagnose(error)
        raise DeadEnd from None


def loop(going: Tensor, turn: Callable[[], Tensor], scope: Scope, unrolled: int, began: int) -> bool:
    """Repeats `turn`, which says whether to go on, if the Bool scalar `going` is true.

    The loop began at the serial number `began`, and has made `unrolled` turns that were guarded. Returns
    whether the caller must make one more: a first turn may give variables the types that they then keep.
    """
    attempt = _attempt()
    site = attempt.site(is_loop=True)
    if unrolled > 0 or not attempt.is_decided(site):
        try:
            _trace_loop(site._replace(is_unrolled=unrolled > 0), going, turn, scope, began)
        except Mismatch as mismatch:
            if unrolled > 0:
                raise attempt.end(
                    Fallback(f"what a loop on a tensor holds keeps changing: {mismatch}")
                ) from None
        else:
            return False
    return bool(decide(going))


def _trace_loop(site: Site, going: Tensor, turn: Callable[[], Tensor], scope: Scope, began: int) -> None:
    entry = _enter(scope)
    templates: dict[Place, Template] = {}
    outcome: _Outcome | None = None
    start: Snapshot = {}
    going_on = going

    def body(inputs: list[Tensor]) -> None:
        nonlocal start, going_on
        _assign(templates, iter(inputs))
        _link(site, templates, entry, began)
        if outcome is not None:
            _link(site, templates, outcome.values, began)
        start = _places.snapshot(entry)
        going_on = turn()

    # Each pass finds places that change, or numbers that widen, and there are only so many.
    while True:
        region = _core.Region()
        initial = [going, *_extract(templates, entry)]
        inputs = [region.add_input(tensor) for tensor in initial]
        outcome = _run(site, region, partial(body, inputs[1:]), scope, entry)
        if outcome is None:
            return leave_to_eager_mode(unless=_core.logical_not(going))
        if not _widen(site, templates, entry, start, outcome):
            break
    last = outcome.values
    results = region.run(lambda: [going_on, *_extract(templates, last)])
    _assign(templates, iter(_core.while_loop(initial, region, results)[1:]))
    _link(site, templates, entry, began)
    return _link(site, templates, last, began)


def _widen(
    site: Site, templates: dict[Place, Template], entry: Snapshot, start: Snapshot, outcome: _Outcome
) -> bool:
    """Makes `templates` describe the places both before a turn and after it. Returns whether they changed."""
    before = {place: _joining.slots(template) for place, template in templates.items()}
    for place, value in outcome.values.items():
        if place.key in outcome.unread or place.is_same(start[place], value):
            continue
        if entry[place] is Unbound and isinstance(place, Variable):
            _attempt().unjoined[place.name] = site, Mismatch("it is first assigned in the loop")
            outcome.values[place] = Unbound
        else:
            templates[place] = _join(site, place, [entry[place], start[place], value])
    known = {place.key for place in templates}
    for place in map(_Written, outcome.region.written()):
        if place.key not in known:
            templates[place] = _joining.join([place.get(), outcome.region.run(place.get)])
    return before != {place: _joining.slots(template) for place, template in templates.items()}
