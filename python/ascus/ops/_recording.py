"""Operators that record a tensor, in a file or a summary.

In a graph they run at every call, in program order.
"""

import itertools
import os

from ascus import _arguments, _core
from ascus._compile import _printing, _state
from ascus._tensor import Tensor
from ascus.ops._primitive import PlainPrimitive, Primitive

__all__ = ["HistogramSummary", "ImageSummary", "ScalarSummary", "TensorDump", "TensorSummary", "tensordump"]

SIGHTS = {"out": _core.Sight.produced, "in": _core.Sight.consumed}
_dump_numbers = itertools.count()
#: For each open SummaryRecord, the latest values by their kind and tag.
_inboxes: list[dict[tuple[str, str], Tensor]] = []
_was_left_out_of_a_graph = False


def _sight(owner: str, mode: str) -> _core.Sight:
    return SIGHTS[
        _arguments.one_of(owner, "the mode", _arguments.of_type(owner, "the mode", mode, str), *SIGHTS)
    ]


def tensordump(file_name: str, tensor: Tensor, mode: str = "out") -> None:
    """Saves `<file_name>_<dtype>_<n>.npy` on another thread. The number counts the process's dumps.

    Under sharding each rank saves its slice: as the op before gives it or, with "in", as the next takes it.
    """
    from ascus._observing import files

    sight = _sight("tensordump", mode)
    _arguments.of_type("tensordump", "tensor", tensor, Tensor)
    if not _arguments.of_type("tensordump", "file_name", file_name, str):
        raise ValueError("tensordump: file_name is empty")
    stem = f"{file_name.removesuffix('.npy')}{'_in' * (mode == 'in')}_{str(tensor.dtype).lower()}"

    def save(x: Tensor) -> None:
        files.save_array(os.path.abspath(f"{stem}_{next(_dump_numbers)}.npy"), files.stored(x))

    _printing.in_order("tensordump", save, [tensor], sight)


class TensorDump(Primitive):
    """`tensordump`, with `input_output` for its mode."""

    def __init__(self, input_output: str = "out") -> None:
        _sight("TensorDump", input_output)
        super().__init__("TensorDump", input_output=input_output)

    def __call__(self, file: str, input_x: Tensor) -> None:
        tensordump(file, input_x, self.input_output)


def open_inbox() -> dict[tuple[str, str], Tensor]:
    """The summary operators fill it until `close_inbox`."""
    global _was_left_out_of_a_graph
    if _was_left_out_of_a_graph:
        _was_left_out_of_a_graph = False
        _state.outdate_every_graph()
    _inboxes.append({})
    return _inboxes[-1]


def close_inbox(inbox: dict[tuple[str, str], Tensor]) -> None:
    _inboxes[:] = [each for each in _inboxes if each is not inbox]


def check_summary(owner: str, kind: str, tag: str, value: Tensor) -> None:
    """Raises for a value that is not of that kind."""
    _arguments.of_type(owner, "value", value, Tensor)
    if kind == "scalar" and value.size != 1:
        raise ValueError(f"{owner}: the scalar {tag!r} must have one element, but has shape {value.shape}")
    if kind == "image" and (value.ndim != 4 or value.shape[1] not in (1, 3) or value.size == 0):
        raise ValueError(
            f"{owner}: the image {tag!r} must be [batch, 1 or 3, height, width], but is {value.shape}"
        )


class _Summary(PlainPrimitive):
    _kind: str

    def __call__(self, name: str, value: Tensor) -> None:
        global _was_left_out_of_a_graph
        if not _arguments.of_type(self.name, "name", name, str):
            raise ValueError(f"{self.name}: name is empty")
        check_summary(self.name, key := self._kind, name, value)

        def deliver(x: Tensor) -> None:
            for inbox in _inboxes:
                inbox[key, name] = x

        if _inboxes:
            _printing.in_order(self.name, deliver, [value])
        _was_left_out_of_a_graph |= not _inboxes and _state.is_tracing()


class ScalarSummary(_Summary):
    """Gives an open `SummaryRecord` or `SummaryCollector` a number. With none open it costs nothing."""

    _kind = "scalar"


class ImageSummary(_Summary):
    """`ScalarSummary` for a batch of images, [batch, 1 or 3, height, width]."""

    _kind = "image"


class TensorSummary(_Summary):
    """`ScalarSummary` for a whole tensor."""

    _kind = "tensor"


class HistogramSummary(_Summary):
    """`ScalarSummary` for the distribution of a tensor's elements."""

    _kind = "histogram"
