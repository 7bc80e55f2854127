"""Making an optimizer like another, with other groups of Parameters."""

import bisect
from collections.abc import Mapping, Sequence
from typing import Any

from ascus import _arguments, nn
from ascus._parameter import Parameter

Group = dict[str, Any]


class OptimizerProcess:
    """Builds an optimizer with the settings of `opt`, and perhaps with gradient centralisation."""

    def __init__(self, opt: nn.Optimizer) -> None:
        self._optimizer: Any = _arguments.of_type("OptimizerProcess", "opt", opt, nn.Optimizer)
        self.origin_params = getattr(opt, "init_params", {}).get("params")
        if not isinstance(self.origin_params, list | tuple):
            raise ValueError(
                f"OptimizerProcess: {opt.cls_name} has not recorded the list of params it was given"
            )

    @staticmethod
    def build_params_dict(network: nn.Cell) -> dict[int, nn.Cell]:
        """The Cell that holds each Parameter, by the Parameter's `id`."""
        return {id(p): cell for _, cell in network.cells_and_names() for p in cell.get_parameters(False)}

    @staticmethod
    def build_gc_params_group(params_dict: Mapping[int, nn.Cell], parameters: Sequence[Group]) -> list[Group]:
        """These groups, each split so that matrices and ungrouped convolutions' kernels are centralised."""

        def suits(parameter: Parameter) -> bool:
            return parameter.ndim > 1 and getattr(params_dict.get(id(parameter)), "group", 1) == 1

        groups = []
        for group in parameters:
            if "order_params" in group:
                groups.append(group)
                continue
            if members := [p for p in group["params"] if suits(p)]:
                groups.append({**group, "params": members, "grad_centralization": True})
            if members := [p for p in group["params"] if not suits(p)]:
                groups.append({**group, "params": members})
        return groups

    def add_grad_centralization(self, network: nn.Cell) -> None:
        """Makes the next optimizer centralise the gradients of `network`'s weights, in the same order."""
        weights: Sequence[Parameter] = self._optimizer.parameters
        groups: Any = self.origin_params
        if not isinstance(groups[0], dict):
            # Outside groups, some Parameters are exempt from weight decay, and they must stay so.
            decays = dict(zip(map(id, weights), self._optimizer.decay_flags, strict=True))
            groups = [
                {"params": [p for p in weights if decays[id(p)]]},
                {"params": [p for p in weights if not decays[id(p)]], "weight_decay": 0.0},
            ]
        split = self.build_gc_params_group(
            self.build_params_dict(network), [g for g in groups if "params" in g]
        )
        self.origin_params = [*split, {"order_params": list(weights)}]

    def generate_new_optimizer(self) -> nn.Optimizer:
        """The new optimizer, whose state starts afresh."""
        old = self._optimizer
        new: nn.Optimizer = type(old)(
            self.origin_params, learning_rate=old.init_learning_rate, **old.init_args
        )
        return new


class ParameterProcess:
    """Chooses among groups of Parameters."""

    def assign_parameter_group(
        self, parameters: list[Parameter], split_point: Sequence[int] | None = None
    ) -> list[Parameter]:
        """Numbers the Parameters' `comm_fusion` in runs that start at `split_point`, or in two halves."""
        starts = sorted([len(parameters) // 2] if split_point is None else split_point)
        for position, parameter in enumerate(parameters):
            parameter.comm_fusion = 1 + bisect.bisect_right(starts, position)
        return parameters

    @staticmethod
    def generate_group_params(parameters: Sequence[Parameter], origin_params: Sequence[Any]) -> list[Group]:
        """The groups of `origin_params`, cut down to `parameters`. Those in none of them form another."""
        wanted = set(map(id, parameters))
        given = [group for group in origin_params or () if isinstance(group, dict)]
        groups = [
            {**g, "params": [p for p in g["params"] if id(p) in wanted]} for g in given if "params" in g
        ]
        placed = {id(p) for group in groups for p in group["params"]}
        groups.append({"params": [p for p in parameters if id(p) not in placed]})
        order = [{"order_params": list(parameters)}] if any("order_params" in g for g in given) else []
        return [group for group in groups if group["params"]] + order
