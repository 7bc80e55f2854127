"""Transforms made of other transforms, built-in ones or any functions."""

from collections.abc import Sequence
from typing import Any

from ascus import _data, _transforms
from ascus._arguments import function, number, of_type
from ascus.dataset._transform import BuiltIn, Function, call_in_turn, steps_of


def checked_transforms(owner: str, transforms: Sequence[Function]) -> list[Function]:
    """A list of at least one callable."""
    if not of_type(owner, "transforms", transforms, list, tuple):
        raise ValueError(f"{owner}: transforms must not be empty")
    return [function(owner, f"transforms[{i}]", transform) for i, transform in enumerate(transforms)]


def _pil_answers(transforms: Sequence[Function]) -> list[bool | None]:
    return [transform._gives_pil for transform in transforms if isinstance(transform, BuiltIn)]


class Compose(BuiltIn):
    """Applies `transforms` one after another.

    As in MindSpore, a call that is given or makes a Pillow image returns a tuple even for one result.
    """

    def __init__(self, transforms: Sequence[Function]) -> None:
        self.transforms = checked_transforms("Compose", transforms)
        decided = [answer for answer in _pil_answers(self.transforms) if answer is not None]
        self._gives_pil = decided[-1] if decided else None

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        results = call_in_turn(self.transforms, columns)
        # The call unwraps a lone result, here the tuple itself.
        return (results,) if self._gives_tuple(columns) else results

    def _gives_tuple(self, columns: tuple[Any, ...]) -> bool:
        is_given_pil = any(type(column).__module__.startswith("PIL.") for column in columns)
        return is_given_pil or True in _pil_answers(self.transforms)

    def _steps(self) -> list[Function]:
        return steps_of(self.transforms)


class TupleCompose(Compose):
    """`py_transforms.Compose`: a call always returns a tuple."""

    def _gives_tuple(self, columns: tuple[Any, ...]) -> bool:
        return True


class Choosing(BuiltIn):
    """Draws, for each row, which of its `parts` to apply. It runs in the engine if all of them do."""

    def __init__(self, parts: Sequence[Function]) -> None:
        self._parts = parts
        # What follows is ready for a Pillow image if any draw could leave one.
        self._gives_pil = True if True in _pil_answers(parts) else None

    def _chooser(self) -> _transforms.Chooser:
        raise NotImplementedError

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        return call_in_turn([self._parts[position] for position in self._chooser().draw()], columns)

    def _steps(self) -> list[Function]:
        branches = []
        for part in self._parts:
            steps = steps_of([part])
            native = [step for step in steps if isinstance(step, _data.Transform)]
            if len(native) < len(steps):
                return [self]
            branches.append(_transforms.chain(native))
        return [_transforms.chosen(branches, self._chooser())]


class RandomApply(Choosing):
    """Applies all of `transforms` with probability `prob`, and otherwise none."""

    def __init__(self, transforms: Sequence[Function], prob: float = 0.5) -> None:
        self.transforms = checked_transforms("RandomApply", transforms)
        self.prob = number("RandomApply", "prob", prob, "[0, 1]")
        super().__init__([Compose(self.transforms)])

    def _chooser(self) -> _transforms.Chooser:
        return _transforms.perhaps(self.prob)


class RandomChoice(Choosing):
    """Applies one of `transforms`, each as likely as any other."""

    def __init__(self, transforms: Sequence[Function]) -> None:
        self.transforms = checked_transforms("RandomChoice", transforms)
        super().__init__(self.transforms)

    def _chooser(self) -> _transforms.Chooser:
        return _transforms.some_of(len(self._parts), 1)


class RandomOrder(Choosing):
    """Applies all of `transforms`, in a random order."""

    def __init__(self, transforms: Sequence[Function]) -> None:
        self.transforms = checked_transforms("RandomOrder", transforms)
        super().__init__(self.transforms)

    def _chooser(self) -> _transforms.Chooser:
        return _transforms.shuffled(len(self._parts))
