"""Matching a checkpoint's values to a network's Parameters."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from ascus import _arguments, log
from ascus._parameter import Parameter
from ascus._serialization.arguments import parameters_by_name
from ascus._serialization.copies import is_redundant, share_among_copies
from ascus._tensor import Tensor
from ascus.nn import Cell

#: Non-strict loading converts between the types of one family.
_FAMILIES = ({"Float16", "BFloat16", "Float32", "Float64"}, {"Int8", "Int16", "Int32", "Int64"})
#: What optimizers put before a Parameter's name to name their state for it.
_OPTIMIZER_STATE = (
    "accum.", "adam_m.", "adam_v.", "lamb_m.", "lamb_v.", "mean_grad.", "mean_square.", "moment.", "moment1.",
    "moment2.", "moments.", "stat.", "vhat.",
)  # fmt: skip


def load_param_into_net(
    net: Cell, parameter_dict: Mapping[str, Any], strict_load: bool = False, remove_redundancy: bool = False
) -> tuple[list[str], list[str]]:
    """Copies values into the Parameters of the same names; on an error, into none of them.

    Unless `strict_load` is set, the dict's names may carry a prefix, and floats or signed integers may
    differ in width. Returns the names in `net` that got no value, and the dict's names that `net` lacks.
    With `remove_redundancy` all ranks call it, and each gets from its peers what its own file left out.
    """
    _arguments.flag("load_param_into_net", "remove_redundancy", remove_redundancy)
    if not isinstance(net, Cell) or not isinstance(parameter_dict, Mapping):
        raise TypeError(
            "load_param_into_net: expected a Cell and a dict, "
            f"but got {type(net).__name__} and {type(parameter_dict).__name__}"
        )
    for name, value in parameter_dict.items():
        if not isinstance(name, str) or not isinstance(value, Parameter | str):
            raise TypeError(
                "load_param_into_net: the dict must map names to Parameters, "
                f"but it maps {name!r} to a value of type {type(value).__name__}"
            )
    targets = parameters_by_name(net)
    sources = {name: name for name in targets if name in parameter_dict}
    if not strict_load:
        sources |= _prefixed_sources(targets, parameter_dict)
    fitted = [
        (targets[name], _fit(parameter_dict[source], targets[name], strict_load))
        for name, source in sources.items()
    ]
    for target, value in fitted:
        target.set_data(value)

    if remove_redundancy:
        share_among_copies(targets.values())

    missing = [
        name
        for name, target in targets.items()
        if name not in sources and _is_expected(target, remove_redundancy)
    ]
    if missing:
        log.warning("load_param_into_net: the checkpoint has no value for %s", ", ".join(missing))
    return missing, [name for name in parameter_dict if name not in targets]


def load_parameter(param: Parameter, new_param: Parameter, strict_load: bool) -> None:
    """Copies one value, by the rules of `load_param_into_net`."""
    param.set_data(_fit(new_param, param, strict_load))


def load_prefixed(
    net: Cell, parameter_dict: Mapping[str, Any], param_not_load: list[str], strict_load: bool
) -> None:
    """Loads those of `param_not_load` that the dict has under a prefix, and takes them off that list."""
    targets = parameters_by_name(net)
    settled = targets.keys() - set(param_not_load)
    for name, source in _prefixed_sources(targets, [*parameter_dict, *settled]).items():
        load_parameter(targets[name], parameter_dict[source], strict_load)
        param_not_load.remove(name)


def _is_expected(target: Parameter, has_no_copies: bool) -> bool:
    """Whether this rank's checkpoint should have it."""
    return getattr(target._part, "is_present", True) and not (has_no_copies and is_redundant(target, False))


def _prefixed_sources(targets: Collection[str], available: Collection[str]) -> dict[str, str]:
    """For the `targets` that are not `available`, the available names that are a prefix and then theirs."""
    missing = {name for name in targets if name not in available}
    # With "fc.weight" left out on purpose, an optimizer's "moments.fc.weight" must not stand in for it.
    spare = dict.fromkeys(
        name for name in available if name not in targets and not name.startswith(_OPTIMIZER_STATE)
    )
    votes = Counter(name[:cut] for name in spare for cut in range(1, len(name)) if name[cut:] in missing)
    sources: dict[str, str] = {}
    for prefix, _ in votes.most_common():
        matched = [name for name in targets if prefix + name in spare]
        # A prefix that also fits names which have their values marks another kind of thing too, such as
        # a running average of the weights.
        if matched and missing.issuperset(matched):
            log.warning("load_param_into_net: dropping the prefix %r from %d names", prefix, len(matched))
            for name in matched:
                sources[name] = prefix + name
                missing.remove(name)
                del spare[prefix + name]
    return sources


def _fit(value: Parameter | str, target: Parameter, strict: bool) -> Tensor:
    """`value` in the shape of `target`, whose dtype it may be converted to."""

    def mismatch(what: str, saved: object, needed: object) -> RuntimeError:
        return RuntimeError(
            f"load_param_into_net: {target.name!r} has the {what} {needed} in the network, "
            f"but {saved} in the checkpoint"
        )

    if isinstance(value, str):
        raise mismatch("dtype", "str", target.dtype)
    dtypes = {str(value.dtype), str(target.dtype)}
    if len(dtypes) > 1 and (strict or not any(dtypes <= family for family in _FAMILIES)):
        raise mismatch("dtype", value.dtype, target.dtype)
    if (value.shape, target.shape) == ((1,), ()):  # Older optimizers kept their scalars so.
        return value.reshape(())
    if value.shape != target.shape if target._part is None else not target._part.accepts(value.shape):
        raise mismatch("shape", value.shape, target.shape if target._part is None else target._part.whole)
    return value
