"""Operators between the ranks of a job. The gradients are those of the sum of all ranks' objectives."""

from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.communication import _world, comm_func
from ascus.communication._collectives import Meeting
from ascus.communication._world import WORLD, ReduceOp
from ascus.ops._primitive import Primitive

__all__ = [
    "AllGather",
    "AllGatherV",
    "AllReduce",
    "AlltoAll",
    "AlltoAllV",
    "AlltoAllVC",
    "Barrier",
    "Broadcast",
    "CollectiveGather",
    "CollectiveScatter",
    "Reduce",
    "ReduceOp",
    "ReduceScatter",
    "ReduceScatterV",
    "all_gather_matmul",
    "matmul_reduce_scatter",
]

Sizes = Sequence[int] | Tensor


class _Collective(Primitive):
    def __init__(self, group: str, **attrs: Any) -> None:
        name = type(self).__name__
        ranks = _world.ranks_of(name, _arguments.of_type(name, "group", group, str))
        if "op" in attrs:
            _arguments.of_type(name, "op", attrs["op"], str)
            _arguments.one_of(name, "op", attrs["op"], *_core.Fold.__members__)
        for setting in attrs.keys() & {"root_rank", "dest_rank", "src_rank", "sr_tag"}:
            _arguments.integer(name, setting, attrs[setting], at_least=0)
        super().__init__(name, group=group, **attrs)
        self.rank_size = len(ranks)

    def _meeting(self, task: str) -> Meeting:
        return Meeting(task, self.group)


class AllReduce(_Collective):
    """Gives every rank of `group` the elementwise sum, maximum, minimum or product of their inputs."""

    def __init__(self, op: str = ReduceOp.SUM, group: str = WORLD) -> None:
        super().__init__(group, op=op)

    def __call__(self, input_x: Tensor) -> Tensor:
        return self._meeting("all_reduce").all_reduce(input_x, self.op)


class AllGather(_Collective):
    """Gives every rank of `group` all their inputs, along the first axis."""

    def __init__(self, group: str = WORLD) -> None:
        super().__init__(group)

    def __call__(self, input_x: Tensor) -> Tensor:
        return self._meeting("all_gather").all_gather(input_x)


class AllGatherV(_Collective):
    """`AllGather` of vectors whose lengths are `output_split_sizes`."""

    def __init__(self, group: str = WORLD) -> None:
        super().__init__(group)

    def __call__(self, input_x: Tensor, output_split_sizes: Sizes) -> Tensor:
        meeting = self._meeting("all_gather")
        return meeting.rows_from_all(
            [meeting.tensor(input_x)] * meeting.size, meeting.counts(output_split_sizes)
        )


class ReduceScatter(_Collective):
    """Gives each rank of `group` an equal share of the rows of what `AllReduce` would."""

    def __init__(self, op: str = ReduceOp.SUM, group: str = WORLD) -> None:
        super().__init__(group, op=op)

    def __call__(self, input_x: Tensor) -> Tensor:
        return self._meeting("reduce_scatter").reduce_scatter(input_x, self.op)


class ReduceScatterV(_Collective):
    """`ReduceScatter` in shares of the lengths `input_split_sizes`."""

    def __init__(self, op: str = ReduceOp.SUM, group: str = WORLD) -> None:
        super().__init__(group, op=op)

    def __call__(self, input_x: Tensor, input_split_sizes: Sizes) -> Tensor:
        meeting = self._meeting("reduce_scatter")
        return meeting.fold_own(meeting.rows(input_x, input_split_sizes), self.op)


class AlltoAll(_Collective):
    """Sends each rank a block along `split_dim`, and joins those that arrive along `concat_dim`."""

    def __init__(self, split_count: int, split_dim: int, concat_dim: int, group: str = WORLD) -> None:
        settings = {"split_count": split_count, "split_dim": split_dim, "concat_dim": concat_dim}
        super().__init__(
            group, **{name: _arguments.integer("AlltoAll", name, value) for name, value in settings.items()}
        )
        if split_count != self.rank_size:
            raise ValueError(
                f"AlltoAll: split_count must be the group's size, {self.rank_size}, but is {split_count}"
            )

    def __call__(self, input_x: Tensor) -> Tensor:
        meeting = self._meeting("all_to_all")
        length = len(_core.moveaxis(meeting.tensor(input_x), self.split_dim, 0))
        blocks = _core.split(input_x, meeting.sizes(length, None), self.split_dim)
        return _core.concatenate(meeting.all_to_all(blocks, blocks), self.concat_dim)


class AlltoAllV(_Collective):
    """Sends each rank a run of a vector, and joins the runs that arrive.

    Lengths count blocks of `block_size`.
    """

    def __init__(self, group: str = WORLD, block_size: int = 1) -> None:
        super().__init__(
            group, block_size=_arguments.integer("AlltoAllV", "block_size", block_size, at_least=1)
        )

    def __call__(self, input_x: Tensor, send_numel_list: Sizes, recv_numel_list: Sizes) -> Tensor:
        meeting = self._meeting("all_to_all")
        sent, received = (
            [n * self.block_size for n in meeting.counts(each)] for each in (send_numel_list, recv_numel_list)
        )
        return meeting.rows_from_all(meeting.rows(input_x, sent), received)


class AlltoAllVC(AlltoAllV):
    """`AlltoAllV`, given all ranks' counts: a row for each sender, or with `transpose` a column."""

    def __init__(self, group: str = WORLD, block_size: int = 1, transpose: bool = False) -> None:
        super().__init__(group, block_size)
        self.add_prim_attr("transpose", _arguments.flag("AlltoAllVC", "transpose", transpose))

    def __call__(self, input_x: Tensor, send_count_matrix: Sizes) -> Tensor:  # type: ignore[override]
        size, own = self.rank_size, _world.get_rank(self.group)
        counts = Tensor(send_count_matrix).flatten().tolist()
        if len(counts) != size * size:
            raise ValueError(
                f"{self.name}: send_count_matrix needs {size} x {size} entries, but has {len(counts)}"
            )
        lists = counts[own * size : (own + 1) * size], counts[own::size]
        return super().__call__(input_x, lists[self.transpose], lists[not self.transpose])


class Broadcast(_Collective):
    """Gives every rank of `group` a tuple of the tensors that the job's rank `root_rank` passes."""

    def __init__(self, root_rank: int, group: str = WORLD) -> None:
        super().__init__(group, root_rank=root_rank)

    def __call__(self, input_x: Sequence[Tensor] | Tensor) -> tuple[Tensor, ...]:
        tensors = _arguments.of_type("Broadcast", "the input", input_x, tuple, list, Tensor)
        meeting = self._meeting("broadcast")
        return tuple(
            meeting.broadcast(x, self.root_rank)
            for x in ([tensors] if isinstance(tensors, Tensor) else tensors)
        )


class Reduce(_Collective):
    """`AllReduce` for the member of `group` with the number `dest_rank`. The others get one zero."""

    def __init__(self, dest_rank: int, op: str = ReduceOp.SUM, group: str = WORLD) -> None:
        super().__init__(group, dest_rank=dest_rank, op=op)

    def __call__(self, input_x: Tensor) -> Tensor:
        meeting = self._meeting("reduce")
        return meeting.reduce(input_x, _world.member_at(self.name, meeting.ranks, self.dest_rank), self.op)


class CollectiveGather(_Collective):
    """`AllGather` for the job's rank `dest_rank`. The others get one zero."""

    def __init__(self, dest_rank: int, group: str = WORLD) -> None:
        super().__init__(group, dest_rank=dest_rank)

    def __call__(self, input_x: Tensor) -> Tensor:
        return comm_func.gather_into_tensor(input_x, self.dest_rank, self.group)


class CollectiveScatter(_Collective):
    """Gives each rank of `group` an equal share of the rows of the input of the job's rank `src_rank`."""

    def __init__(self, src_rank: int = 0, group: str = WORLD) -> None:
        super().__init__(group, src_rank=src_rank)

    def __call__(self, input_x: Tensor) -> Tensor:
        return comm_func.scatter_tensor(input_x, self.src_rank, self.group)


class Barrier(_Collective):
    """Returns once every rank of `group` has called it."""

    def __init__(self, group: str = WORLD) -> None:
        super().__init__(group)

    def __call__(self) -> None:
        self._meeting("barrier").barrier()


def _product(owner: str, left: Tensor, right: Tensor, turns_left: bool, turns_right: bool) -> Tensor:
    _arguments.flags(owner, trans_input=turns_left, trans_x2=turns_right)
    if (left.ndim, right.ndim) != (2, 2):
        raise ValueError(f"{owner}: needs two matrices, but got the shapes {left.shape} and {right.shape}")
    return (left.T if turns_left else left) @ (right.T if turns_right else right)


def _fused_meeting(owner: str, group: str, world_size: int, bias: Any, comm_turn: int) -> Meeting:
    meeting = Meeting(owner, group)
    _arguments.one_of(owner, "world_size", world_size, meeting.size)
    _arguments.of_type(owner, "bias", bias, type(None))
    _arguments.one_of(owner, "comm_turn", comm_turn, 0)
    return meeting


def all_gather_matmul(
    input: Tensor,
    x2: Tensor,
    group: str,
    world_size: int,
    *,
    bias: None = None,
    gather_index: int = 0,
    gather_output: bool = True,
    comm_turn: int = 0,
    trans_input: bool = False,
    trans_x2: bool = False,
) -> tuple[Tensor, Tensor]:
    """The product of all ranks' rows with `x2`; and those rows, if `gather_output`, or else none."""
    owner = "all_gather_matmul"
    _arguments.one_of(owner, "gather_index", gather_index, 0)
    _arguments.one_of(owner, "trans_input", trans_input, False)
    rows = _fused_meeting(owner, group, world_size, bias, comm_turn).all_gather(input)
    kept = rows if _arguments.flag(owner, "gather_output", gather_output) else _core.full((0,), rows.dtype, 0)
    return _product(owner, rows, x2, False, trans_x2), kept


def matmul_reduce_scatter(
    input: Tensor,
    x2: Tensor,
    group: str,
    world_size: int,
    *,
    reduce_op: str = ReduceOp.SUM,
    bias: None = None,
    comm_turn: int = 0,
    trans_input: bool = False,
    trans_x2: bool = False,
) -> Tensor:
    """This rank's share of the rows of the sum of all ranks' products."""
    owner = "matmul_reduce_scatter"
    _arguments.one_of(owner, "reduce_op", reduce_op, ReduceOp.SUM)
    meeting = _fused_meeting(owner, group, world_size, bias, comm_turn)
    return meeting.reduce_scatter(_product(owner, input, x2, trans_input, trans_x2), reduce_op)
