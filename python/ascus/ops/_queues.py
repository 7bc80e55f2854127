"""Reading a dataset from inside a network."""

from collections.abc import Sequence

from ascus import _arguments, _callbacks
from ascus import dtype as dtypes
from ascus._compile import _state
from ascus._tensor import Tensor
from ascus.communication._collectives import like
from ascus.ops._primitive import Primitive

__all__ = ["GetNext"]


class GetNext(Primitive):
    """The next row of the queue `shared_name`, which `Dataset.device_que` made.

    A graph reads one at each call.
    """

    def __init__(
        self, types: Sequence[dtypes.Type], shapes: Sequence[Sequence[int]], output_num: int, shared_name: str
    ) -> None:
        if not len(types) == len(shapes) == _arguments.integer("GetNext", "output_num", output_num):
            raise ValueError(
                f"GetNext: needs {output_num} types and shapes, but got {len(types)} and {len(shapes)}"
            )
        super().__init__(
            "GetNext", types=types, shapes=shapes, output_num=output_num, shared_name=shared_name
        )

    def __call__(self) -> tuple[Tensor, ...]:
        from ascus.dataset._queues import queue_named

        if _state.thread.attempt is not None:
            # A call that fails has used up its row, and so must not be repeated.
            _state.thread.attempt.communicates = True
        results = list(map(like, self.shapes, self.types))
        return _callbacks.host_call(
            self.name, lambda: queue_named(self.name, self.shared_name)._next(), [], results, is_ordered=True
        )
