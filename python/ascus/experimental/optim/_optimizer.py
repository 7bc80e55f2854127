"""Groups of Parameters with settings that can change, and the step that goes through them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._compile import jit
from ascus._compile._state import outdate_every_graph
from ascus._parameter import Parameter, ParameterTuple
from ascus._tensor import Tensor
from ascus.nn import _gradients
from ascus.nn._groups import Params
from ascus.nn._optimizer import Stepper
from ascus.nn._optimizer_rules import pair
from ascus.ops._adapt import widened

Settings = Mapping[str, Any]


class _Group(dict[str, Any]):
    """A group's settings. Compiled steps see an assignment to any of them."""

    def __setitem__(self, key: str, value: Any) -> None:
        if key == "lr" and key in self:
            self[key].set_data(value)
            return
        if key in self and (isinstance(value, Tensor) or key == "params" or self[key] != value):
            outdate_every_graph()
        super().__setitem__(key, value)

    def update(self, *args: Any, **kwargs: Any) -> None:
        for key, value in dict(*args, **kwargs).items():
            self[key] = value


class Optimizer(Stepper):
    """The base. `params` lists Parameters, or dicts of `params` and settings that override `defaults`.

    Group `i` of `param_groups` starts at `parameters[group_start_id[i]]`. Its `lr` is the Parameter `lrs[i]`.
    """

    hyper_map = ops.HyperMap()

    def __init__(self, params: Params, defaults: dict[str, Any]) -> None:
        super().__init__(auto_prefix=False)
        if not isinstance(params, Iterable) or isinstance(params, Tensor | dict):
            raise TypeError(f"{self.cls_name}: params must be a list, but got {type(params).__name__}")
        items: list[Any] = list(params)
        if not items:
            raise ValueError(f"{self.cls_name}: params is empty")
        self.defaults = defaults
        self.state: dict[Any, Any] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        self.lrs: list[Parameter] = []
        self.group_start_id = [0]
        self.parameters = ParameterTuple(())
        for group in items if isinstance(items[0], dict) else [{"params": items}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Adds a group. Its gradients go after those of the groups before it."""
        owner = self.cls_name
        group = dict(_arguments.of_type(owner, "a group", param_group, dict))
        given = group.pop("params", None)
        if not isinstance(given, Iterable) or isinstance(given, set):
            raise TypeError(f"{owner}: a group's 'params' must be a list, but got {type(given).__name__}")
        members: list[Any] = [given] if isinstance(given, Tensor) else list(given)
        parameters = ParameterTuple([*self.parameters, *members])
        if len(set(map(id, parameters))) < len(parameters):
            raise ValueError(f"{owner}: a Parameter appears twice in params, and would be updated twice")
        group = {"params": members, **self.defaults, **group}
        rate = group.get("lr", 0.0)
        rate = _arguments.number(owner, "lr", float(rate) if isinstance(rate, Tensor) else rate, "[0, inf)")
        group["lr"] = Parameter(rate, f"learning_rate_group_{len(self.lrs)}")
        self._admit(group)
        self.parameters = parameters
        self.lrs.append(group["lr"])
        self.param_groups.append(_Group(group))
        self.group_start_id.append(len(parameters))

    def _admit(self, group: Settings) -> None:
        """Checks a new group's settings, and makes the state of its Parameters."""

    def __repr__(self) -> str:
        lines = [f"{self.cls_name} ("]
        for i, group in enumerate(self.param_groups):
            shown = {**group, "lr": group["lr"].value()}
            lines += [f"Parameter Group {i}"]
            lines += [f"    {key}: {shown[key]!s}" for key in sorted(shown) if key != "params"]
        return "\n".join([*lines, ")"])


_INTERVALS = dict.fromkeys(
    ("eps", "weight_decay", "momentum", "lr_decay", "initial_accumulator_value", "momentum_decay", "alpha"),
    "[0, inf)",
) | {"rho": "[0, 1]", "dampening": "(-inf, inf)", "lambd": "(-inf, inf)", "t0": "(-inf, inf)"}
_FLAGS = ("amsgrad", "maximize", "nesterov", "centered", "grad_centralization")


class ByRule(Optimizer):
    """An optimizer that says what state it keeps, and how one Parameter is updated."""

    #: The state, in the order of checkpoints: prefixes of each Parameter's own, and the `_COUNTER`.
    _STATE: ClassVar[tuple[str, ...]]
    _COUNTER: ClassVar[str] = "step_t"
    #: Whether weight decay shrinks the weights, rather than join the gradient.
    _DECOUPLES: ClassVar[bool] = False

    def __init__(self, params: Params, **defaults: Any) -> None:
        # For each Parameter: itself, and then its own state.
        self._states: list[list[Parameter]] = []
        super().__init__(params, defaults)

    def _admit(self, group: Settings) -> None:
        owner = self.cls_name
        for name in self.defaults:
            if name in _INTERVALS:
                _arguments.number(owner, name, group[name], _INTERVALS[name])
            elif name in _FLAGS:
                _arguments.flag(owner, name, group[name])
            elif name == "betas":
                pair(owner, name, group[name], "[0, 1)", "[0, 1)")
        states = [[weight] for weight in group["params"]]
        for name in self._STATE:
            if name != self._COUNTER:
                added = []
                for state in states if self._keeps(name, group) else ():
                    added.append(self._new_state(name, state[0], group))
                    added[-1].name = f"{name}.{state[0].name}"
                    state.append(added[-1])
                setattr(self, name, ParameterTuple([*getattr(self, name, ()), *added]))
            elif not self.param_groups:
                setattr(self, name, Parameter(self._new_counter(), name))
        self._states += states

    def _keeps(self, name: str, group: Settings) -> bool:
        return True

    def _new_state(self, name: str, weight: Parameter, group: Settings) -> Parameter:
        return weight.clone("zeros")

    def _new_counter(self) -> Tensor:
        return Tensor(0, dtypes.int32)

    def _count_step(self) -> Tensor:
        """Counts a step, and gives its number, from one. It is zero for those that keep no count."""
        if self._COUNTER not in self._STATE:
            return Tensor(0.0)
        counter = getattr(self, self._COUNTER)
        counter._write(counter + 1)
        return _core.reshape(_core.cast(counter, dtypes.float32), ())

    @jit
    def construct(self, gradients: Sequence[Tensor]) -> bool:
        gradients = _gradients.checked(self.cls_name, gradients, self.parameters, False)
        step = self._count_step()
        for group, start in zip(self.param_groups, self.group_start_id, strict=False):
            for i, weight in enumerate(group["params"], start):
                gradient, decay = widened(gradients[i]), group.get("weight_decay", 0)
                gradient = -gradient if group.get("maximize") else gradient
                if decay and not self._DECOUPLES:
                    gradient = _gradients.decayed(gradient, weight, decay)
                if group.get("grad_centralization"):
                    gradient = _gradients.centralized(gradient)
                self._update(self._states[i], gradient, step, group)
        return True

    def _update(self, state: list[Parameter], gradient: Tensor, step: Tensor, group: Settings) -> None:
        """Advances `state`: one Parameter, and then its own part of `_STATE`."""
        raise NotImplementedError
