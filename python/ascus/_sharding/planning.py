"""From a function of whole tensors to this rank's program."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ascus import _callbacks, _core, _devices, _parameter
from ascus._autodiff._custom import lent
from ascus._parameter import Parameter
from ascus._sharding import files
from ascus._sharding import settings as _context
from ascus._sharding.layouts import Arrangement, Layout
from ascus._sharding.local_norms import LocalNorms
from ascus._sharding.report import Sharding
from ascus._sharding.session import Session
from ascus._sharding.settings import Settings
from ascus._sharding.slices import Slice, placeholder, settle, slice_of
from ascus._tensor import Tensor
from ascus.communication import _world

if TYPE_CHECKING:
    from ascus._compile._trace import Trace


@contextmanager
def _left_unfilled() -> Iterator[dict[int, Parameter]]:
    """Meanwhile reading a Parameter runs no initializer.

    Gives them all, by the serials of their variables.
    """
    parameters = _parameter.living()
    fills = [parameter._swap_fill(None) for parameter in parameters]
    try:
        yield {_core.Memory(parameter).serial: parameter for parameter in parameters}
    finally:
        for parameter, fill in zip(parameters, fills, strict=True):
            parameter._swap_fill(fill)


def _parameters_of(trace: Trace, by_serial: dict[int, Parameter]) -> list[Parameter | None]:
    """One entry for each of its variables."""
    return [by_serial.get(_core.Memory(x).serial) for x in _core.state_of(trace.graph)]


def probing_trace(trace_plainly: Callable[[], Trace]) -> Trace:
    """A plain trace, of a function that may call an AutoParallel whose weights no one rank can hold."""
    with _left_unfilled() as by_serial:
        trace = trace_plainly()
    for parameter in _parameters_of(trace, by_serial):
        if parameter is not None:
            parameter.init_data()
    return trace


def _argument_layouts(settings: Settings, stage_size: int, arguments: Sequence[Tensor]) -> list[_core.Layout]:
    strategy, owner = settings.dataset_strategy, "dataset_strategy"
    data = [x for x in arguments if x._part is None]
    if isinstance(strategy, str):
        parts = stage_size if strategy == "data_parallel" else 1
        strategy = [(parts, *[1] * (x.ndim - 1))[: x.ndim] for x in data]
    if len(strategy) != len(data) and data:
        raise ValueError(f"{owner}: it is for {len(strategy)} input(s), but there are {len(data)}")
    wishes, layouts = iter(strategy), []
    for x in arguments:
        if part := slice_of(x):
            layouts.append(part.arrangement.layout)
        elif isinstance(wish := next(wishes) or (1,) * x.ndim, Layout):
            layouts.append(wish._on(owner, stage_size))
        elif stage_size % math.prod(wish):
            raise ValueError(f"{owner}: the strategy {wish} does not divide {stage_size} device(s)")
        else:
            layouts.append(
                Arrangement.of((*wish, stage_size // math.prod(wish)), range(len(wish), 0, -1)).layout
            )
        if len(layouts[-1].axes) != x.ndim:
            raise ValueError(
                f"{owner}: it gives {len(layouts[-1].axes)} axes to an input of the shape {x.shape}"
            )
    return layouts


def sharded_trace(
    own: Settings | None, arguments: Sequence[Tensor], trace_on: Callable[[Sequence[Tensor], Session], Trace]
) -> Trace:
    """Traces on the wholes of which `arguments` are slices, and puts this rank's program in the trace.

    Parameters that no plan has placed yet are left with their slices. Without its `own` settings, it takes
    the context's.
    """
    session = Session(settings := own or _context.current)
    stage_size = session.stage_size
    layouts = _argument_layouts(settings, stage_size, arguments)
    wholes = [
        placeholder(
            tuple(
                size * math.prod(n for n, _ in cuts) for size, cuts in zip(x.shape, layout.axes, strict=True)
            ),
            x.dtype,
        )
        for x, layout in zip(arguments, layouts, strict=True)
    ]
    with _left_unfilled() as by_serial:
        sliced = [(x, placeholder(part.whole, x.dtype)) for x in by_serial.values() if (part := slice_of(x))]
        with lent([x for x, _ in sliced], [whole for _, whole in sliced]):
            trace = trace_on(wholes, session)
            variables = _core.state_of(trace.graph)
            shapes = [x.shape for x in variables]
    parameters = _parameters_of(trace, by_serial)

    told = _plan_settings(session, parameters)
    told.arguments = layouts
    norms = LocalNorms.if_wanted(settings, parameters)
    with _callbacks.owned_by(trace._callbacks):
        plan = _core.make_plan(trace.graph, told, norms)

    parts = [
        (
            parameter,
            slice_of(parameter)
            or Slice(shape, Arrangement.of_residence(residence, stage_size), told.rank, settings),
        )
        for parameter, shape, residence in zip(parameters, shapes, plan.residences, strict=True)
        if parameter is not None
    ]
    fresh = [(parameter, part) for parameter, part in parts if parameter._part is None]
    settle(fresh, [x for x, parameter in zip(variables, parameters, strict=True) if parameter is None])
    trace.graph, trace.sharding = plan.function, Sharding.of(plan, told, parts)
    trace.communicates, trace.unfilled = True, [parameter for parameter, _ in parts]
    files.save_wanted(settings, parts, plan.choices)
    return trace


def _plan_settings(session: Session, parameters: Sequence[Parameter | None]) -> _core.PlanSettings:
    settings, told = session.settings, _core.PlanSettings()
    told.stage_count, told.stage_size, told.rank = (
        settings.pipeline_stages,
        session.stage_size,
        settings.get("global_rank"),
    )
    devices = told.stage_count * told.stage_size
    if told.rank >= devices or (
        _world.is_connected() and (told.rank, devices) != (_world.get_rank(), _world.get_group_size())
    ):
        raise ValueError(
            f"global_rank is {told.rank} and device_num is {devices}, but this is "
            f"rank {_world.get_rank()} of "
            f"{_world.get_group_size()}"
        )
    spreads = session.has_blocks and settings.search == _core.Search.wishes
    told.search = _core.Search.propagation if spreads else settings.search
    is_gpipe = settings.pipeline_scheduler == "gpipe"
    told.schedule = (
        _core.Timetable.all_forward_first if is_gpipe else _core.Timetable.one_forward_one_backward
    )
    told.optimizer_level = int(settings.optimizer_level[-1]) if settings.enable_parallel_optimizer else 0
    told.optimizer_parts = max(settings.optimizer_weight_shard_size, 0)
    told.smallest_sharded_bytes = settings.parallel_optimizer_threshold * 1024
    told.bucket_bytes = settings.bucket_bytes
    gpu = _devices.active_gpu()
    told.memory_bytes = min(
        _devices.memory_limit, gpu.properties.memory_bytes if gpu else _devices.memory_limit
    )
    if settings.operator_strategy_load_file:
        told.choices = files.load_choices(settings.operator_strategy_load_file)
    loaded = (
        files.load_strategy(settings.strategy_ckpt_load_file).arrangements
        if settings.strategy_ckpt_load_file
        else {}
    )
    told.state = [_state_settings(session, parameter, loaded) for parameter in parameters]
    return told


def _state_settings(
    session: Session, parameter: Parameter | None, loaded: dict[str, Arrangement]
) -> _core.StateSettings:
    if parameter is None:
        return _core.StateSettings()
    if (part := slice_of(parameter)) is None and parameter._part is not None:
        raise ValueError(f"{parameter.name!r} is kept by a parameter server, and so cannot be sharded too")
    if part and (part.arrangement.stage_size, part.settings.pipeline_stages) != (
        session.stage_size,
        session.settings.pipeline_stages,
    ):
        raise ValueError(
            f"{parameter.name!r} has been placed for another number of devices or of pipeline stages"
        )
    layout = _core.Layout([[]] * parameter.ndim) if id(parameter) in session.kept_whole else None
    # A file of another job's size only says how that job's checkpoints are cut.
    if not part and (saved := loaded.get(parameter.name)) and saved.stage_size == session.stage_size:
        layout = _core.Layout(saved.axes)
        layout.check(parameter.shape, session.stage_size, f"the strategy file, for {parameter.name!r}")
    return _core.StateSettings(
        True,
        layout,
        part.arrangement.residence() if part else None,
        parameter.parallel_optimizer,
        parameter.parallel_optimizer_comm_recompute,
        parameter.comm_fusion != 0,
    )
