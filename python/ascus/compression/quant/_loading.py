"""Starting a quantised network from a plain one's checkpoint."""

from collections.abc import Collection, Mapping

from ascus._parameter import Parameter
from ascus._serialization.arguments import parameters_by_name
from ascus._serialization.restore import _OPTIMIZER_STATE, load_param_into_net
from ascus.nn import Cell

#: What only the quantised network has.
_NEW = ("minq", "maxq", "step")


def load_nonquant_param_into_quant_net(
    quant_model: Cell, params_dict: Mapping[str, Parameter], quant_new_params: Collection[str] | None = None
) -> None:
    """Loads by name where names agree. Other Parameters take the next unused one with the same last word.

    Observers keep their values, as do Parameters whose last word is in `quant_new_params`.
    """
    targets = parameters_by_name(quant_model)
    spare = [name for name in params_dict if name not in targets and not name.startswith(_OPTIMIZER_STATE)]
    values = {}
    for name in targets:
        kind = name.rpartition(".")[2]
        if name in params_dict:
            values[name] = params_dict[name]
        elif kind in _NEW or kind in (quant_new_params or ()):
            values[name] = targets[name]
        elif source := next((other for other in spare if other.rpartition(".")[2] == kind), None):
            spare.remove(source)
            values[name] = params_dict[source]
        else:
            raise ValueError(f"load_nonquant_param_into_quant_net: the checkpoint has no value for {name!r}")
    load_param_into_net(quant_model, values)
