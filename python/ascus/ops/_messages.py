"""Operators between pairs of ranks. The gradients are those of the sum of all ranks' objectives."""

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._collectives import NOBODY, like
from ascus.communication._world import WORLD
from ascus.ops._collectives import _Collective

__all__ = ["BatchISendIRecv", "NeighborExchange", "NeighborExchangeV2", "Receive", "Send"]

Shapes = Sequence[Sequence[int]]


class Send(_Collective):
    """Sends its input to the member of `group` with the number `dest_rank`, and returns a zero.

    If the objective depends on that zero, the input's gradient is what the receiver's objective sends back.
    """

    def __init__(self, sr_tag: int, dest_rank: int, group: str = WORLD, group_back: str = WORLD) -> None:
        super().__init__(group, sr_tag=sr_tag, dest_rank=dest_rank, group_back=group_back)

    def __call__(self, input_x: Tensor) -> Tensor:
        meeting = self._meeting("Send")
        peer = _world.member_at(self.name, meeting.ranks, self.dest_rank)
        zero = like((), meeting.tensor(input_x).dtype)
        return meeting.messages([(input_x, peer)], [(zero, NOBODY)], self.sr_tag)[0]


class Receive(_Collective):
    """What the member of `group` with the number `src_rank` sends with the same tag.

    It sends its gradient back if it is called with a tensor that is being differentiated.
    """

    def __init__(
        self,
        sr_tag: int,
        src_rank: int,
        shape: Sequence[int],
        dtype: dtypes.Type,
        group: str = WORLD,
        group_back: str = WORLD,
    ) -> None:
        _arguments.of_type("Receive", "shape", shape, list, tuple)
        dtypes._checked("Receive", dtype)
        super().__init__(
            group, sr_tag=sr_tag, src_rank=src_rank, shape=shape, dtype=dtype, group_back=group_back
        )

    def __call__(self, x: Tensor | None = None) -> Tensor:
        meeting = self._meeting("Receive")
        incoming = like(self.shape, self.dtype), _world.member_at(self.name, meeting.ranks, self.src_rank)
        return meeting.messages([] if x is None else [(x, NOBODY)], [incoming], self.sr_tag)[0]


class NeighborExchange(_Collective):
    """Sends a tensor to each of `send_rank_ids`, and returns one from each of `recv_rank_ids`."""

    def __init__(
        self,
        send_rank_ids: Sequence[int],
        recv_rank_ids: Sequence[int],
        recv_shapes: Shapes,
        send_shapes: Shapes,
        recv_type: dtypes.Type,
        group: str = WORLD,
    ) -> None:
        if (len(send_rank_ids), len(recv_rank_ids)) != (len(send_shapes), len(recv_shapes)):
            raise ValueError(
                "NeighborExchange: it needs a shape for each rank that it sends to or receives from"
            )
        ranks = {"send_rank_ids": send_rank_ids, "recv_rank_ids": recv_rank_ids}
        super().__init__(
            group, recv_shapes=recv_shapes, send_shapes=send_shapes, recv_type=recv_type, **ranks
        )

    def __call__(self, input_x: Sequence[Tensor] = ()) -> tuple[Tensor, ...]:
        if (shapes := [list(x.shape) for x in input_x]) != list(map(list, self.send_shapes)):
            raise ValueError(f"{self.name}: send_shapes is {self.send_shapes}, but the inputs have {shapes}")
        rooms = [like(shape, self.recv_type) for shape in self.recv_shapes]
        return self._meeting(self.name).messages(
            list(zip(input_x, self.send_rank_ids, strict=True)),
            list(zip(rooms, self.recv_rank_ids, strict=True)),
        )


class BatchISendIRecv(_Collective):
    """Sends an input at each "isend", for which it returns a zero, and receives a tensor at each "irecv"."""

    def __init__(
        self,
        op_types: Sequence[str],
        remote_ranks: Sequence[int],
        receive_shapes: Shapes | None = None,
        receive_dtypes: Sequence[dtypes.Type] | None = None,
        group: str = WORLD,
    ) -> None:
        owner, shapes, kinds = "BatchISendIRecv", receive_shapes or (), receive_dtypes or ()
        count = sum(
            _arguments.one_of(owner, "each of op_types", op, "isend", "irecv") == "irecv" for op in op_types
        )
        if len(remote_ranks) != len(op_types) or not len(shapes) == len(kinds) == count:
            raise ValueError(f"{owner}: it needs a rank for each op, and a shape and a dtype for each irecv")
        super().__init__(
            group, op_types=op_types, remote_ranks=remote_ranks, receive_shapes=shapes, receive_dtypes=kinds
        )

    def __call__(self, input_x: Sequence[Tensor | None] = ()) -> tuple[Tensor, ...]:
        pairs = list(zip(self.op_types, self.remote_ranks, strict=True))
        sent, peers = [x for x in input_x if x is not None], [peer for op, peer in pairs if op == "isend"]
        if len(sent) != len(peers):
            raise ValueError(f"{self.name}: it sends {len(peers)} tensor(s), but got {len(sent)}")
        rooms, zeros = map(like, self.receive_shapes, self.receive_dtypes), (like((), x.dtype) for x in sent)
        incoming = [(next(rooms), peer) if op == "irecv" else (next(zeros), NOBODY) for op, peer in pairs]
        return self._meeting(self.name).messages(list(zip(sent, peers, strict=True)), incoming)


#: Clockwise from the top, as (rows, columns).
_DIRECTIONS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))


class NeighborExchangeV2(_Collective):
    """Swaps the borders of images [batch, channels, height, width] with up to eight neighbours.

    The ranks are listed clockwise from the top, with -1 for none, and the widths as top, bottom, left, right.
    The images grow on each side that has a neighbour. A corner that has none is zeros.
    """

    def __init__(
        self,
        send_rank_ids: Sequence[int],
        send_lens: Sequence[int],
        recv_rank_ids: Sequence[int],
        recv_lens: Sequence[int],
        data_format: str,
        group: str = WORLD,
    ) -> None:
        lists = {
            "send_rank_ids": send_rank_ids,
            "send_lens": send_lens,
            "recv_rank_ids": recv_rank_ids,
            "recv_lens": recv_lens,
        }
        super().__init__(
            group, format=_arguments.one_of("NeighborExchangeV2", "data_format", data_format, "NCHW"), **lists
        )
        for name, items in lists.items():
            count, least = (4, 0) if name.endswith("lens") else (8, -1)
            if (
                len([_arguments.integer(self.name, f"each of {name}", item, least) for item in items])
                != count
            ):
                raise ValueError(f"{self.name}: {name} needs {count} entries, but has {len(items)}")

    def __call__(self, input_x: Tensor) -> Tensor:
        meeting = self._meeting("NeighborExchangeV2")
        if meeting.tensor(input_x).ndim != 4 or any(
            n > input_x.shape[2 + i // 2] for i, n in enumerate(self.send_lens)
        ):
            raise ValueError(
                f"{self.name}: cannot take borders of the widths {self.send_lens} "
                f"from the shape {input_x.shape}"
            )
        *leading, height, width = input_x.shape

        def spans(size: int, before: int, after: int) -> dict[int, slice]:
            return {-1: slice(before), 0: slice(size), 1: slice(size - after, size)}

        rows, columns = spans(height, *self.send_lens[:2]), spans(width, *self.send_lens[2:])
        outgoing = [
            (input_x[:, :, rows[row], columns[column]], peer)
            for (row, column), peer in zip(_DIRECTIONS, self.send_rank_ids, strict=True)
            if peer >= 0
        ]
        sources = dict(zip(_DIRECTIONS, self.recv_rank_ids, strict=True))
        sides = ((-1, 0), (1, 0), (0, -1), (0, 1))
        top, bottom, left, right = (
            n if sources[side] >= 0 else 0 for n, side in zip(self.recv_lens, sides, strict=True)
        )
        heights, widths = {-1: top, 0: height, 1: bottom}, {-1: left, 0: width, 1: right}
        blocks = {
            place: like((*leading, heights[place[0]], widths[place[1]]), input_x.dtype) for place in sources
        }
        # What a neighbour sends in one direction arrives from the opposite one.
        arriving = [(-row, -column) for row, column in _DIRECTIONS if sources[-row, -column] >= 0]
        received = meeting.messages(
            [*outgoing, (input_x, NOBODY)],
            [(blocks[place], sources[place]) for place in arriving] + [(like((), input_x.dtype), NOBODY)],
        )
        blocks |= {(0, 0): input_x + received[-1], **dict(zip(arriving, received, strict=False))}
        return _core.concatenate(
            [_core.concatenate([blocks[row, column] for column in widths], 3) for row in heights], 2
        )
