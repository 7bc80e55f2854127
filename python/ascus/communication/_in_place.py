"""The collectives in PyTorch's style, which write into tensors that they are given."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.communication import _handles, comm_func
from ascus.communication._collectives import Meeting
from ascus.communication._handles import CommHandle
from ascus.communication._world import WORLD, ReduceOp

Function = Callable[..., Any]
Group = str | None
Output = Tensor | None
Outputs = Sequence[Tensor] | None
Sizes = Sequence[int] | None


class Call(NamedTuple):
    """A collective that has been checked, and is yet to be made."""

    work: Callable[[], Any]
    #: The tensor or the list of them that is to take the result. None takes nothing.
    into: Any
    async_op: bool
    needs_output: bool = True


def _deliver(name: str, result: Any, into: Any) -> None:
    if into is None:
        return
    pairs = [(into, result)] if isinstance(result, Tensor) else zip(into, result, strict=True)
    for target, value in pairs:
        _arguments.of_type(name, "each output", target, Tensor)
        if target.size != value.size or target.dtype != value.dtype:
            raise ValueError(
                f"{name}: the output is {target.dtype}{list(target.shape)}, but the result is "
                f"{value.dtype}{list(value.shape)}"
            )
        target._write(_core.reshape(value, target.shape))


def writing(prepare: Callable[..., Call]) -> Function:
    """The function that makes a call in place, and returns its handle if `async_op` is set."""
    name = prepare.__name__

    @functools.wraps(prepare)
    def make(*args: Any, **kwargs: Any) -> CommHandle | None:
        call = prepare(*args, **kwargs)
        if call.into is None and call.needs_output:
            raise TypeError(f"{name}: the output must be given, but is None")
        if _arguments.flag(name, "async_op", call.async_op):
            return _handles.started(lambda: _deliver(name, call.work(), call.into))
        _deliver(name, call.work(), call.into)
        return None

    return make


def returning(prepare: Callable[..., Call], *args: Any, **kwargs: Any) -> tuple[Any, CommHandle | None]:
    """Makes a call at once, and returns its result, leaving the output that was given as it is."""
    call = prepare(*args, **kwargs)
    result = call.work()
    return result if isinstance(result, Tensor) else list(
        result
    ), _handles.finished() if call.async_op else None


def all_reduce(tensor: Tensor, op: str = ReduceOp.SUM, group: Group = None, async_op: bool = False) -> Call:
    """Replaces `tensor` by the elementwise fold of all ranks'."""
    meeting = Meeting("all_reduce", group)
    meeting.fold(op)
    return Call(lambda: meeting.all_reduce(tensor, op), meeting.tensor(tensor), async_op)


def all_gather(tensor_list: Outputs, tensor: Tensor, group: Group = None, async_op: bool = False) -> Call:
    """Fills `tensor_list` with each rank's `tensor`. Their shapes may differ."""
    meeting = Meeting("all_gather", group)
    copies = [meeting.tensor(tensor)] * meeting.size
    return Call(lambda: meeting.all_to_all(copies, tensor_list or copies), tensor_list, async_op)


def all_gather_into_tensor(
    output_tensor: Output, input_tensor: Tensor, group: Group = None, async_op: bool = False
) -> Call:
    """Fills `output_tensor` with all ranks' tensors, along the first axis."""
    meeting = Meeting("all_gather", group)
    return Call(lambda: meeting.all_gather(input_tensor), output_tensor, async_op)


def all_gather_into_tensor_uneven(
    output: Output,
    input: Tensor,
    output_split_sizes: Sizes = None,
    group: Group = None,
    async_op: bool = False,
) -> Call:
    """`all_gather_into_tensor`, where each rank has the number of rows that `output_split_sizes` gives."""
    meeting = Meeting("all_gather", group)
    counts = meeting.counts(output_split_sizes or [len(meeting.tensor(input))] * meeting.size)
    return Call(lambda: meeting.rows_from_all([input] * meeting.size, counts), output, async_op)


def reduce_scatter(
    output: Output,
    input_list: Sequence[Tensor],
    op: str = ReduceOp.SUM,
    group: Group = None,
    async_op: bool = False,
) -> Call:
    """Fills `output` with the fold of the tensors that the ranks list for this one."""
    meeting = Meeting("reduce_scatter", group)
    return Call(lambda: meeting.fold_own(input_list, op), output, async_op)


def reduce_scatter_tensor(
    output: Output, input: Tensor, op: str = ReduceOp.SUM, group: Group = None, async_op: bool = False
) -> Call:
    """Fills `output` with this rank's share of the rows of the fold of all ranks' tensors."""
    meeting = Meeting("reduce_scatter", group)
    return Call(lambda: meeting.reduce_scatter(input, op), output, async_op)


def reduce_scatter_tensor_uneven(
    output: Output,
    input: Tensor,
    input_split_sizes: Sizes = None,
    op: str = ReduceOp.SUM,
    group: Group = None,
    async_op: bool = False,
) -> Call:
    """`reduce_scatter_tensor`, where each rank gets the number of rows that `input_split_sizes` gives."""
    return reduce_scatter(
        output, Meeting("reduce_scatter", group).rows(input, input_split_sizes), op, group, async_op
    )


def all_to_all(
    output_tensor_list: Outputs,
    input_tensor_list: Sequence[Tensor],
    group: Group = None,
    async_op: bool = False,
) -> Call:
    """Sends each rank its input, and fills each output with what that rank sends."""
    meeting = Meeting("all_to_all", group)
    own = meeting.one_for_each("input_tensor_list", input_tensor_list)[meeting.position]
    incoming = output_tensor_list or [own] * meeting.size
    return Call(lambda: meeting.all_to_all(input_tensor_list, incoming), output_tensor_list, async_op)


def all_to_all_single(
    output: Output,
    input: Tensor,
    output_split_sizes: Sizes = None,
    input_split_sizes: Sizes = None,
    group: Group = None,
    async_op: bool = False,
) -> Call:
    """`all_to_all` on the rows of one input and one output. By default the shares are equal."""
    meeting = Meeting("all_to_all", group)
    parts = meeting.rows(input, input_split_sizes)
    counts = meeting.counts(
        output_split_sizes or meeting.sizes(len(input if output is None else output), None)
    )
    return Call(lambda: meeting.rows_from_all(parts, counts), output, async_op)


def all_to_all_v_c(
    output: Output,
    input: Tensor,
    send_count_matrix: Sequence[int],
    group: Group = None,
    async_op: bool = False,
) -> Call:
    """`all_to_all_single`, where rank i sends rank j the number of rows at `i * size + j`."""
    meeting = Meeting("all_to_all_v_c", group)
    size, own = meeting.size, meeting.position
    if len(send_count_matrix) != size * size:
        raise ValueError(
            f"all_to_all_v_c: send_count_matrix needs {size * size} entries, but has {len(send_count_matrix)}"
        )
    sent = send_count_matrix[own * size : (own + 1) * size]
    return all_to_all_single(output, input, send_count_matrix[own::size], sent, group, async_op)


def broadcast(tensor: Tensor, src: int, group: Group = None, async_op: bool = False) -> Call:
    """Replaces `tensor` by that of `src`."""
    meeting = Meeting("broadcast", group)
    meeting.member(src)
    return Call(lambda: meeting.broadcast(tensor, src), meeting.tensor(tensor), async_op)


def reduce(
    tensor: Tensor, dst: int, op: str = ReduceOp.SUM, group: Group = None, async_op: bool = False
) -> Call:
    """Replaces the `tensor` of `dst` by the fold of all ranks'."""
    meeting = Meeting("reduce", group)
    into = tensor if meeting.member(dst) == meeting.rank else None
    return Call(lambda: meeting.reduce(tensor, dst, op), into, async_op, needs_output=False)


def gather(
    tensor: Tensor, gather_list: Outputs, dst: int = 0, group: Group = None, async_op: bool = False
) -> Call:
    """Fills the `gather_list` of `dst` with each rank's `tensor`."""
    meeting = Meeting("gather", group)
    is_root = meeting.member(dst) == meeting.rank
    into = gather_list if is_root else None
    return Call(lambda: meeting.gather(tensor, dst, into), into, async_op, needs_output=is_root)


def scatter(
    tensor: Output, scatter_list: Outputs, src: int = 0, group: Group = None, async_op: bool = False
) -> Call:
    """Fills `tensor` with the entry for this rank in the `scatter_list` of `src`."""
    meeting = Meeting("scatter", group)
    own = (
        meeting.one_for_each("scatter_list", scatter_list or ())[meeting.position]
        if tensor is None
        else tensor
    )
    return Call(lambda: meeting.scatter(scatter_list or (), own, src), tensor, async_op)


def barrier(
    group: Group = None, async_op: bool = False, device_ids: Sequence[int] | None = None
) -> CommHandle | None:
    """Returns once every rank has called it. The hosts meet, so no device is needed."""
    meeting = Meeting("barrier", group)
    if _arguments.flag("barrier", "async_op", async_op):
        return _handles.started(meeting.barrier)
    meeting.barrier()
    return None


def send(tensor: Tensor, dst: int = 0, group: Group = None, tag: int = 0) -> None:
    """Sends a copy of `tensor`, and does not wait for it to be received."""
    Meeting("send", group).messages([(tensor, dst)], (), tag)


def isend(tensor: Tensor, dst: int = 0, group: Group = None, tag: int = 0) -> CommHandle:
    """`send`, with a handle."""
    send(tensor, dst, group, tag)
    return _handles.finished()


def recv(tensor: Tensor, src: int = 0, group: Group = None, tag: int = 0) -> int:
    """Fills `tensor` with the next message from `src` that has this tag. Returns 0."""
    tensor._write(comm_func.recv(tensor, src, group or WORLD, tag))
    return 0


def irecv(tensor: Tensor, src: int = 0, group: Group = None, tag: int = 0) -> CommHandle:
    """`recv`, with a handle to wait on."""
    meeting = Meeting("irecv", group)
    line, incoming = (meeting.ranks, meeting.member(src), tag), [(meeting.tensor(tensor), src)]
    return _handles.receiving(line, lambda: tensor._write(meeting.messages((), incoming, tag)[0]))


class P2POp(comm_func.P2POp):
    """An `isend` or an `irecv`, or its name, for `batch_isend_irecv`."""

    def __init__(
        self, op: str | Function, tensor: Tensor, peer: int, group: Group = None, tag: int = 0
    ) -> None:
        super().__init__(op, _arguments.of_type("P2POp", "tensor", tensor, Tensor), peer, group, tag)


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> list[CommHandle]:
    """Starts them all, and returns a handle for each."""
    _arguments.of_type("batch_isend_irecv", "p2p_op_list", p2p_op_list, list, tuple)
    calls: list[Any] = [
        _arguments.of_type("batch_isend_irecv", "each item", call, P2POp) for call in p2p_op_list
    ]
    sent = {id(call): isend(call.tensor, call.peer, call.group, call.tag) for call in calls if call._sends}
    return [sent.get(id(call)) or irecv(call.tensor, call.peer, call.group, call.tag) for call in calls]


def all_gather_object(object_list: list[Any], obj: Any, group: Group = None) -> None:
    """Fills `object_list` with each rank's `obj`.

    Objects travel as pickles, so the ranks must trust each other.
    """
    meeting = Meeting("all_gather_object", group)
    meeting.one_for_each("object_list", object_list)
    object_list[:] = meeting.all_gather_objects(obj)


def broadcast_object_list(
    object_list: list[Any], src: int = 0, group: Group = None, device: Any = None
) -> None:
    """Replaces the items of `object_list` by those of `src`. They pass through no device."""
    _arguments.of_type("broadcast_object_list", "object_list", object_list, list)
    object_list[:] = Meeting("broadcast_object_list", group).broadcast_object(object_list, src)


def gather_object(
    obj: Any, object_gather_list: list[Any] | None = None, dst: int = 0, group: Group = None
) -> None:
    """Fills the `object_gather_list` of `dst` with each rank's `obj`."""
    meeting = Meeting("gather_object", group)
    if meeting.member(dst) != meeting.rank:
        meeting.swap_objects({dst: obj}, ())
        return
    into: Any = meeting.one_for_each("object_gather_list", object_gather_list or [])
    into[:] = meeting.swap_objects({dst: obj}, meeting.ranks)


def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None,
    src: int = 0,
    group: Group = None,
) -> None:
    """Makes the first output the entry for this rank in the inputs of `src`."""
    meeting, objects = Meeting("scatter_object_list", group), {}
    if meeting.member(src) == meeting.rank:
        objects = dict(
            zip(
                meeting.ranks,
                meeting.one_for_each("the inputs", scatter_object_input_list or []),
                strict=True,
            )
        )
    scatter_object_output_list[:1] = meeting.swap_objects(objects, [src])
