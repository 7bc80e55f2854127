"""Parameters of which several ranks hold copies, so that only the first need save or load them."""

from collections.abc import Iterable

from ascus._parameter import Parameter
from ascus._sharding.slices import slice_of
from ascus.communication import _world
from ascus.communication._collectives import Meeting


def ranks_with_copies(parameter: Parameter, is_integrated: bool = False) -> tuple[int, ...]:
    """The ranks for which a checkpoint has the same entry as for this one."""
    if (part := slice_of(parameter)) is None:
        return (
            (_world.get_rank(),) if parameter.layerwise_parallel else _world.ranks_of("save_checkpoint", None)
        )
    if not part.is_present:
        return (part.rank,)
    if is_integrated:
        part = part._replace(arrangement=part.arrangement._replace(axes=(), further=()))
    return part.copies()


def is_redundant(value: object, is_integrated: bool) -> bool:
    """Whether an earlier rank saves it. Counters and the like stay, so that no file is empty."""
    if not isinstance(value, Parameter) or value.size <= 1:
        return False
    return ranks_with_copies(value, is_integrated)[0] != _world.get_rank()


def share_among_copies(parameters: Iterable[Parameter]) -> None:
    """Gives each the value that it has on the first rank with a copy. It is a collective."""
    for parameter in parameters if _world.is_connected() else ():
        is_remote = parameter._part is not None and slice_of(parameter) is None
        if not is_remote and len(ranks := ranks_with_copies(parameter)) > 1:
            parameter._write(Meeting("the broadcast of Parameters", ranks).broadcast(parameter, ranks[0]))
