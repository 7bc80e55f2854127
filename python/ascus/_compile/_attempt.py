"""One run of a function on recording tensors, and what it learns for the runs after it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ascus._compile._aliases import Aliases
from ascus._compile._joining import DTypeMismatch, Mismatch
from ascus._compile._places import Attributes, Entry, Snapshot
from ascus._compile._signals import Fallback, Refusal, Restart, Signal, user_frame

if TYPE_CHECKING:
    from ascus._parameter import Parameter
    from ascus._sharding.session import Session
    from ascus._sharding.settings import Settings
    from ascus.nn import Cell

#: Requests for a value that rewriting the function's control flow may do away with.
_REWRITABLE = ("bool", "index", "int", "float")
#: How often one statement may be open inside itself before that counts as recursion on a tensor.
_DEEPEST_RECURSION = 12


#: A function's file, first line and name.
CodeKey = tuple[str, int, str]


class Site(NamedTuple):
    """A statement or an expression whose course depends on a tensor."""

    file: str
    line: int
    offset: int
    is_loop: bool
    is_unrolled: bool = False

    def dtype_error(self, what: str, mismatch: Mismatch) -> TypeError:
        return TypeError(
            f"{self.file}:{self.line}: the branches must give {what} one dtype, but give it {mismatch}. "
            "Convert one with astype()."
        )


class Lessons:
    """What traces of one function have learned."""

    def __init__(self) -> None:
        #: Code that asked a traced tensor for its value, and so runs with its control flow rewritten.
        self.rewritten: set[CodeKey] = set()
        #: Sites that are decided while tracing, behind a guard.
        self.decided: set[Site] = set()
        #: Attributes of objects that the function assigns, which are passed in and out like arguments.
        self.attributes: dict[Any, Entry] = {}
        #: Cells, by id, whose forward pass a gradient reuses.
        self.reused: set[int] = set()
        #: Those of the AutoParallel that the function is, or calls.
        self.sharding: Settings | None = None


class Attempt:
    """The state of a running trace."""

    def __init__(self, lessons: Lessons, session: Session | None = None) -> None:
        self.lessons, self.session = lessons, session
        self.attributes = list(lessons.attributes.values())
        #: Why the trace cannot be used. It is kept here too, in case something swallows the signal.
        self.ending: Signal | None = None
        #: What the function was called with.
        self.arguments: tuple[Any, ...] = ()
        self.cells: dict[int, Cell] = {}
        #: Weights whose gradients depend on whether they are frozen.
        self.weights: dict[int, Parameter] = {}
        self.new_cells: dict[int, Cell] = {}
        self.assigned: Snapshot = {}
        #: The latest call of each Cell, by id, for a gradient to reuse.
        self.forwards: dict[int, Any] = {}
        #: Variables that were left unbound, with the reason.
        self.unjoined: dict[str, tuple[Site, Mismatch]] = {}
        self.has_guards = False
        self.communicates = False
        self.is_raising = False
        self._open_sites: list[Site] = []
        self.aliases: Aliases[Site] = Aliases()

    def end(self, signal: Signal) -> Signal:
        """Returns the signal to raise: this one, unless the trace has ended already."""
        self.ending = self.ending or signal
        return self.ending

    def before_assignment(self, cell: Cell, name: str) -> None:
        """Notes that an attribute of a Cell, other than a member, is about to change."""
        place = Entry(vars(cell), name)
        if id(cell) not in self.new_cells and place.key not in self.lessons.attributes:
            self.lessons.attributes[place.key] = place
            self.assigned[place] = place.get()

    def note_assignments(self, objects: Snapshot) -> None:
        """Finds, after the fact, those made to other objects, which do not report them."""
        for attributes, before in objects.items():
            for place in cast("Attributes", attributes).assigned_since(before):
                if place.key not in self.lessons.attributes:
                    self.lessons.attributes[place.key] = place
                    self.assigned[place] = before[place.name]

    def on_value_needed(self, op: str) -> None:
        """Ends the trace, because `op` asked for the elements of a traced tensor."""
        if self.is_raising:
            return
        if op in _REWRITABLE:
            from ascus._compile._patching import code_to_rewrite

            code = code_to_rewrite(user_frame())
            if code is not None and code not in self.lessons.rewritten:
                self.lessons.rewritten.add(code)
                raise self.end(Restart())
        if op == "size" and self._open_sites and not any(site.is_loop for site in self._open_sites):
            self.lessons.decided.update(self._open_sites)
            raise self.end(Restart())
        if op == "size":
            raise self.end(
                Fallback("in a loop or a vmap, values decide a shape, a type or which tensor is meant")
            )
        raise self.end(Fallback(f"{op}() needs the value of a tensor"))

    def diagnose(self, error: Exception) -> None:
        """Ends the trace if `error` is no fault of the function's, but came of how it was traced."""
        if self.ending is not None:
            raise self.ending
        named = re.search(r"'(\w+)'", str(error)) if isinstance(error, NameError) else None
        if named is None or named[1] not in self.unjoined:
            return
        site, mismatch = self.unjoined[named[1]]
        if isinstance(mismatch, DTypeMismatch) and not site.is_loop:
            raise self.end(Refusal(site.dtype_error(repr(named[1]), mismatch)))
        raise self._decide({site}, f"{named[1]!r} keeps changing in a loop on a tensor: {mismatch}")

    def site(self, is_loop: bool) -> Site:
        """The site that the user's code has reached."""
        frame = user_frame()
        return Site(frame.f_code.co_filename, frame.f_lineno, frame.f_lasti, is_loop)

    def is_decided(self, site: Site) -> bool:
        return site in self.lessons.decided

    @property
    def is_in_region(self) -> bool:
        """Whether the code now being traced may not run."""
        return bool(self._open_sites)

    @contextmanager
    def inside(self, site: Site) -> Iterator[None]:
        """Surrounds the tracing of a branch or of a loop's body."""
        if self._open_sites.count(site) >= _DEEPEST_RECURSION:
            raise self.end(Fallback("the depth of a recursion depends on a tensor"))
        self._open_sites.append(site)
        forwards, self.forwards = self.forwards, {}
        try:
            yield
        finally:
            self._open_sites.pop()
            self.forwards = forwards

    def on_write(self, serial: int) -> None:
        """Ends the trace if this write would miss an alias."""
        if sites := self.aliases.broken_by_write(serial):
            raise self._decide(
                sites, "a tensor that a loop carries shares memory with another, and is written to"
            )

    def _decide(self, sites: set[Site], otherwise: str) -> Signal:
        """Has the next trace decide these sites; if that was tried, gives up for the reason given."""
        if untried := {site for site in sites if not site.is_unrolled} - self.lessons.decided:
            self.lessons.decided |= untried
            return self.end(Restart())
        site = min(sites)
        return self.end(Fallback(otherwise, (site.file, site.line)))
