"""An optimizer's step, where it is called on its own but its weights are not simply this rank's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _core
from ascus._compile._function import Compiled, Options
from ascus._compile._jit import _line_of
from ascus._compile._state import thread
from ascus._sharding.slices import slice_of
from ascus._tensor import Tensor
from ascus.communication._collectives import like


def step(
    optimizer: Any, call: Callable[..., Any], gradients: Sequence[Tensor], *rest: Any, **named: Any
) -> Any:
    """`call(gradients, ...)`, the optimizer's plain call, for weights of which some have a `Part`."""
    weights = optimizer.parameters
    slices = list(map(slice_of, weights))
    if not any(slices):
        from ascus._servers.stepping import step_with_servers

        return step_with_servers(optimizer, call, gradients, *rest, **named)
    if thread.attempt is not None and thread.attempt.session is not None:
        return call(gradients, *rest, **named)
    if thread.attempt is not None or len(gradients) != len(weights):
        raise RuntimeError(
            f"{optimizer.cls_name}: its weights are sharded, so it takes a slice of "
            "the gradient of each, either "
            "inside an AutoParallel function or outside any compiled one"
        )
    # Norms and the like must be those of whole tensors, so the step is planned as any other function is.
    given = []
    for gradient, weight, part in zip(gradients, weights, slices, strict=True):
        if part is None:
            raise RuntimeError(f"{optimizer.cls_name}: the sharded network does not use {weight.name!r}")
        given.append(_core.value_of(gradient) if part.is_present else like(part.shape, weight.dtype))
        given[-1]._part = part

    def planned(gradients: Sequence[Tensor], *rest: Any, **named: Any) -> Any:
        return call(tuple(map(_core.mark_gradient, gradients, weights)), *rest, **named)

    compiled = vars(optimizer).get("_compiled_step")
    if compiled is None:
        compiled = vars(optimizer)["_compiled_step"] = Compiled(
            optimizer.cls_name, _line_of(optimizer.construct), Options()
        )
        compiled._lessons.sharding = next(filter(None, slices)).settings
    return compiled(planned, (tuple(given), *rest), named)
