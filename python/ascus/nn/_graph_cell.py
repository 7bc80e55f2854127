"""A loaded model as a Cell."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ascus import _arguments, _core, _tree
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.nn._cell import Cell

if TYPE_CHECKING:
    from ascus._export import FuncGraph

#: A file does not say which weights learn, but these are statistics or belong to a quantised weight.
_NOT_LEARNT = ("moving_mean", "moving_variance", "running_mean", "running_var", ".scale")


class GraphCell(Cell):
    """Runs a model that `load` gave. Its weights are Parameters, so it can be fine-tuned and saved.

    `params_init` replaces those that it names.
    """

    _compiles_itself = True

    def __init__(
        self,
        graph: FuncGraph,
        params_init: Mapping[str, Tensor] | None = None,
        obf_random_seed: int | None = None,
    ) -> None:
        from ascus._export import FuncGraph

        super().__init__(auto_prefix=True)
        self.graph = _arguments.of_type("GraphCell", "graph", graph, FuncGraph)
        if obf_random_seed is not None:
            raise NotImplementedError("GraphCell: obfuscated models are not supported, as in MindSpore 2.7")
        given = _arguments.of_type("GraphCell", "params_init", params_init, Mapping, type(None)) or {}
        for name, value in given.items():
            _arguments.of_type("GraphCell", "each key of params_init", name, str)
            _arguments.of_type("GraphCell", f"params_init[{name!r}]", value, Tensor)
        self._attribute_names: list[str] = []
        for index, (name, dtype, shape) in enumerate(graph._model.weights()):
            value = _core.copy(given[name]) if name in given else graph._model.weight(index)
            if (value.dtype, value.shape) != (dtype, shape):
                wanted, found = f"{dtype}{list(shape)}", f"{value.dtype}{list(value.shape)}"
                raise ValueError(f"GraphCell: {name!r} is {wanted}, but params_init has {found}")
            is_free = name and not hasattr(self, name) and not name.startswith("_")
            self._attribute_names.append(name if is_free else f"weight {index}")
            learns = dtype in dtypes.float_type and not name.endswith(_NOT_LEARNT)
            self._attach_member(
                self._attribute_names[-1], Parameter._holding(value, name or f"weight {index}", learns)
            )

    def _weights(self) -> list[Parameter]:
        return [vars(self)[name] for name in self._attribute_names]

    def _input_names(self) -> list[str]:
        return [name for name, _, _ in self.graph._model.inputs()]

    def _runner(self) -> _core.MindirRunner:
        version, runner = vars(self).get("_compiled runner", (None, None))
        if runner is None or version != self._change_count:
            runner = _core.MindirRunner(self.graph._model, self._weights())
            vars(self)["_compiled runner"] = self._change_count, runner
        return runner  # type: ignore[no-any-return]

    def _current_graph(self) -> FuncGraph:
        return type(self.graph)(self.graph._model.amended(self._weights(), self.graph.user_info))

    def construct(self, *inputs: Any) -> Any:
        if any(map(_tree.children, inputs)) and self.graph.producer_name == "Ascus":
            # `export` made an input of each tensor in a tuple.
            inputs = tuple(_tree.tensors(inputs))
        return self._runner().run(inputs)
