"""`vision.c_transforms`: the transforms of `vision`, but these read a Pillow image as an array."""

from typing import Any

from ascus.dataset import vision
from ascus.dataset._columns import as_column
from ascus.dataset.vision._image import ImageTransform, PillowTransform, is_pil


class _OnArrays(ImageTransform):
    _gives_pil: bool | None = False

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        return super()._apply(tuple(as_column(column) if is_pil(column) else column for column in columns))


def _keeps_pil(value: object) -> bool:
    return (
        isinstance(value, type)
        and issubclass(value, ImageTransform)
        and not issubclass(value, PillowTransform)
        and value._gives_pil is None
    )


def __getattr__(name: str) -> Any:
    # With `vision`'s path, this module would pass for a package that has all of its modules.
    if name == "__path__":
        raise AttributeError(name)
    value = getattr(vision, name)
    if not _keeps_pil(value):
        return value
    on_arrays = type(name, (_OnArrays, value), {"__module__": __name__, "__doc__": value.__doc__})
    return globals().setdefault(name, on_arrays)


def __dir__() -> list[str]:
    return dir(vision)
