"""Collectives that return new tensors. Roots and peers are ranks of the job.

With `async_op`, a result has its values once its handle's `wait` has returned. Without, the handle is None.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _callbacks, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.communication import _handles
from ascus.communication._collectives import Meeting, like
from ascus.communication._handles import CommHandle
from ascus.communication._world import WORLD, ReduceOp

__all__ = [
    "CommHandle",
    "P2POp",
    "all_gather_into_tensor",
    "all_reduce",
    "all_to_all_single_with_output_shape",
    "all_to_all_with_output_shape",
    "barrier",
    "batch_isend_irecv",
    "broadcast",
    "gather_into_tensor",
    "irecv",
    "isend",
    "recv",
    "reduce",
    "reduce_scatter_tensor",
    "scatter_tensor",
    "send",
]

Pending = tuple[Tensor, CommHandle | None]
ShapeOrTensor = Tensor | Sequence[int]


def _later(
    work: Callable[[], Sequence[Tensor]], results: Sequence[Tensor], async_op: bool
) -> tuple[tuple[Tensor, ...], CommHandle | None]:
    """What `work` gives, which is like `results`."""
    if not _arguments.flag("a collective", "async_op", async_op) or _callbacks.is_recording():
        return tuple(work()), _handles.finished() if async_op else None
    outputs = tuple(_core.full(x.shape, x.dtype, 0) for x in results)

    def fill() -> None:
        for output, value in zip(outputs, work(), strict=True):
            output._replace(value)

    return outputs, _handles.started(fill)


def _one(work: Callable[[], Tensor], result: Tensor, async_op: bool) -> Pending:
    (output,), handle = _later(lambda: [work()], [result], async_op)
    return output, handle


def _like(given: ShapeOrTensor, dtype: dtypes.Type) -> Tensor:
    return like(given.shape if isinstance(given, Tensor) else given, dtype)


def all_reduce(tensor: Tensor, op: str = ReduceOp.SUM, group: str = WORLD, async_op: bool = False) -> Pending:
    """The elementwise fold of all ranks' tensors."""
    meeting = Meeting("all_reduce", group)
    meeting.fold(op)
    return _one(lambda: meeting.all_reduce(tensor, op), meeting.tensor(tensor), async_op)


def all_gather_into_tensor(tensor: Tensor, group: str = WORLD, async_op: bool = False) -> Pending:
    """All ranks' tensors, along the first axis."""
    meeting = Meeting("all_gather", group)
    rows, *rest = meeting.tensor(tensor).shape or (1,)
    return _one(
        lambda: meeting.all_gather(tensor), like((meeting.size * rows, *rest), tensor.dtype), async_op
    )


def reduce_scatter_tensor(
    tensor: Tensor, op: str = ReduceOp.SUM, group: str = WORLD, async_op: bool = False
) -> Pending:
    """This rank's share of the rows of what `all_reduce` would give."""
    meeting = Meeting("reduce_scatter", group)
    meeting.fold(op)
    return _one(lambda: meeting.reduce_scatter(tensor, op), meeting.rows(tensor)[0], async_op)


def all_to_all_with_output_shape(
    output_shape_list: Sequence[ShapeOrTensor],
    input_tensor_list: Sequence[Tensor],
    group: str | None = None,
    async_op: bool = False,
) -> tuple[tuple[Tensor, ...], CommHandle | None]:
    """Sends each rank its tensor, and returns one of the given shape from each."""
    meeting = Meeting("all_to_all", group)
    dtype = meeting.tensor(meeting.one_for_each("input_tensor_list", input_tensor_list)[0]).dtype
    incoming = [_like(shape, dtype) for shape in meeting.one_for_each("output_shape_list", output_shape_list)]
    return _later(lambda: meeting.all_to_all(input_tensor_list, incoming), incoming, async_op)


def all_to_all_single_with_output_shape(
    output_shape: ShapeOrTensor,
    tensor: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: str | None = None,
    async_op: bool = False,
) -> Pending:
    """Sends each rank its rows of `tensor`, and joins those that arrive. By default the shares are equal."""
    meeting = Meeting("all_to_all", group)
    parts, result = meeting.rows(tensor, input_split_sizes), _like(output_shape, tensor.dtype)
    incoming = meeting.rows(result, output_split_sizes)
    return _one(lambda: _core.concatenate(meeting.all_to_all(parts, incoming), 0), result, async_op)


def broadcast(tensor: Tensor, src: int = 0, group: str = WORLD) -> Tensor:
    """The tensor of `src`."""
    return Meeting("broadcast", group).broadcast(tensor, src)


def reduce(tensor: Tensor, dst: int, op: str = ReduceOp.SUM, group: str = WORLD) -> Tensor:
    """For `dst`, the fold of all ranks' tensors. For the others, one zero."""
    return Meeting("reduce", group).reduce(tensor, dst, op)


def gather_into_tensor(tensor: Tensor, dst: int = 0, group: str = WORLD) -> Tensor:
    """For `dst`, all ranks' tensors along the first axis. For the others, one zero."""
    parts = Meeting("gather", group).gather(tensor, dst)
    return _core.concatenate(parts, 0) if parts[0].ndim else _core.stack(parts, 0)


def scatter_tensor(tensor: Tensor, src: int = 0, group: str = WORLD) -> Tensor:
    """This rank's share of the rows of the tensor of `src`. Every rank passes one of that shape."""
    meeting = Meeting("scatter", group)
    parts = meeting.rows(tensor)
    return meeting.scatter(parts, parts[0], src)


def barrier(group: str = WORLD) -> None:
    """Returns once every rank has called it."""
    Meeting("barrier", group).barrier()


def send(tensor: Tensor, dst: int = 0, group: str = WORLD, tag: int = 0) -> None:
    """Sends a copy of `tensor`, and does not wait for it to be received."""
    Meeting("send", group).messages([(tensor, dst)], (), tag)


def isend(tensor: Tensor, dst: int = 0, group: str = WORLD, tag: int = 0) -> CommHandle:
    """`send`, with a handle."""
    send(tensor, dst, group, tag)
    return _handles.finished()


def recv(tensor: Tensor, src: int = 0, group: str = WORLD, tag: int = 0) -> Tensor:
    """The next message from `src` with this tag, which must have the shape and dtype of `tensor`."""
    meeting = Meeting("recv", group)
    _handles.after_receipts((meeting.ranks, src, tag))
    return meeting.messages((), [(tensor, src)], tag)[0]


def irecv(tensor: Tensor, src: int = 0, group: str = WORLD, tag: int = 0) -> tuple[Tensor, CommHandle]:
    """`recv`, with a handle to wait on."""
    meeting = Meeting("irecv", group)
    output, line = (
        _core.full(meeting.tensor(tensor).shape, tensor.dtype, 0),
        (meeting.ranks, meeting.member(src), tag),
    )
    return output, _handles.receiving(
        line, lambda: output._replace(meeting.messages((), [(tensor, src)], tag)[0])
    )


class P2POp:
    """An `"isend"` or an `"irecv"` for `batch_isend_irecv`. The latter may give a shape and `recv_dtype`."""

    def __init__(
        self,
        op: str | Callable[..., Any],
        tensor: ShapeOrTensor,
        peer: int,
        group: str | None = None,
        tag: int = 0,
        recv_dtype: dtypes.Type | None = None,
    ) -> None:
        self._sends = (
            _arguments.one_of("P2POp", "op", getattr(op, "__name__", op), "isend", "irecv") == "isend"
        )
        _arguments.of_type("P2POp", "tensor", tensor, *((Tensor,) if self._sends else (Tensor, tuple)))
        if not isinstance(tensor, Tensor) and recv_dtype is None:
            raise ValueError("P2POp: a shape in place of a tensor needs recv_dtype")
        self.op, self.tensor, self.group, self.recv_dtype = op, tensor, group, recv_dtype
        self.peer = _arguments.integer("P2POp", "peer", peer, at_least=0)
        self.tag = _arguments.integer("P2POp", "tag", tag, at_least=0)


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> tuple[Tensor, ...]:
    """Makes all the sends, and then the receipts. Returns what each receipt got, and a zero for each send."""
    _arguments.of_type("batch_isend_irecv", "p2p_op_list", p2p_op_list, list, tuple)
    calls: list[Any] = [
        _arguments.of_type("batch_isend_irecv", "each item", call, P2POp) for call in p2p_op_list
    ]
    for call in calls:
        if call._sends:
            send(call.tensor, call.peer, call.group, call.tag)
    return tuple(
        Tensor(0.0)
        if call._sends
        else recv(_like(call.tensor, call.recv_dtype or call.tensor.dtype), call.peer, call.group, call.tag)
        for call in calls
    )
