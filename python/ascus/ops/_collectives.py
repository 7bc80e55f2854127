"""Operators that join the values of a job's ranks."""

import functools

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._world import ReduceOp
from ascus.ops._adapt import checked_tensor
from ascus.ops._primitive import Primitive

__all__ = ["AllReduce", "ReduceOp"]

_JOINS = {"sum": _core.add, "max": _core.maximum, "min": _core.minimum, "prod": _core.multiply}


class AllReduce(Primitive):
    """Gives every rank of `group` the elementwise sum, maximum, minimum or product of their inputs."""

    def __init__(self, op: str = ReduceOp.SUM, group: str = _world.WORLD) -> None:
        _world.get_group_size(group)
        super().__init__("AllReduce", op=_arguments.one_of("AllReduce", "op", op, *_JOINS), group=group)

    def __call__(self, input_x: Tensor) -> Tensor:
        first, *rest = _world.gathered(checked_tensor("AllReduce", input_x), self.group)
        return functools.reduce(_JOINS[self.op], rest, _core.copy(first))
