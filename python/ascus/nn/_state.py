"""A Cell's buffers, and its state as a dictionary keyed by paths."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ascus import _arguments, _core
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.nn._hooks import Hook, HookHandle

if TYPE_CHECKING:
    from ascus.nn._cell import Cell

_EXTRA = "_extra_state"


class _IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


class Stateful:
    """The part of `Cell` that saves and restores."""

    #: Buffers are ordinary attributes. This has their names, and whether each is saved.
    _buffer_names: Mapping[str, bool] = {}
    _state_dict_pre_hooks: tuple[Hook, ...] = ()
    _state_dict_hooks: tuple[Hook, ...] = ()
    _load_state_dict_pre_hooks: tuple[Hook, ...] = ()
    _load_state_dict_post_hooks: tuple[Hook, ...] = ()

    @property
    def _as_cell(self) -> Cell:
        return cast("Cell", self)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Sets an attribute that is state but no Parameter. `state_dict` has it if it is `persistent`."""
        cell = self._as_cell
        _arguments.of_type(cell.cls_name, "a buffer's name", name, str)
        _arguments.of_type(cell.cls_name, f"buffer {name!r}", tensor, Tensor, type(None))
        if not name or "." in name or (hasattr(self, name) and name not in self._buffer_names):
            raise KeyError(f"{cell.cls_name}: a buffer's name must be new and have no '.', but got {name!r}")
        cell._attach_member(name, tensor)
        self._buffer_names = {**self._buffer_names, name: persistent}

    @property
    def _buffers(self) -> dict[str, Tensor | None]:
        return {name: vars(self)[name] for name in self._buffer_names if name in vars(self)}

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """The buffers that are not None, with their paths; with `recurse`, those of the Cells below too."""
        start = f"{prefix}." if prefix else ""
        found = [(start + name, buffer) for name, buffer in self._buffers.items() if buffer is not None]
        for name, child in self._as_cell._child_cells.items() if recurse else ():
            found += child.named_buffers(start + name, True, False)
        first = {id(buffer): path for path, buffer in reversed(found)}
        return (item for item in found if not remove_duplicate or first[id(item[1])] == item[0])

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_sub_cell(self, target: str) -> Cell:
        """The Cell at the dotted path `target`."""
        cell = self._as_cell
        for name in target.split(".") if target else ():
            if name not in cell._child_cells:
                raise AttributeError(f"{cell.cls_name} has no child {name!r}")
            cell = cell._child_cells[name]
        return cell

    def get_buffer(self, target: str) -> Tensor | None:
        """The buffer at the dotted path `target`."""
        path, _, name = target.rpartition(".")
        cell = self.get_sub_cell(path)
        if name not in cell._buffers:
            raise AttributeError(f"{cell.cls_name} has no buffer {name!r}")
        return cell._buffers[name]

    def get_extra_state(self) -> Any:
        """Override this and `set_extra_state` to keep any other object in `state_dict`."""
        raise RuntimeError(f"{type(self).__name__} does not define get_extra_state")

    def set_extra_state(self, state: Any) -> None:
        """Takes back what `get_extra_state` gave."""
        raise RuntimeError(f"{type(self).__name__} does not define set_extra_state")

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Stateful, method)

    def _own_state(self) -> dict[str, Tensor]:
        saved = {
            name: value
            for name, value in self._buffers.items()
            if value is not None and self._buffer_names[name]
        }
        return dict(self._as_cell._own_parameters()) | saved

    def state_dict(
        self, *args: Any, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """The Parameters and persistent buffers themselves, not copies, under every path that each has."""
        if args:
            named = dict(zip(("destination", "prefix", "keep_vars"), args, strict=False))
            settings: dict[str, Any] = {"destination": destination, "prefix": prefix, "keep_vars": keep_vars}
            return self.state_dict(**settings | named)
        state: dict[str, Any] = OrderedDict() if destination is None else destination
        _arguments.of_type("Cell.state_dict", "destination", state, dict)
        _arguments.of_type("Cell.state_dict", "prefix", prefix, str)
        _arguments.flag("Cell.state_dict", "keep_vars", keep_vars)
        for hook in self._state_dict_pre_hooks:
            hook(self, prefix, keep_vars)
        state.update((prefix + name, value) for name, value in self._own_state().items())
        if self._overrides("get_extra_state"):
            state[prefix + _EXTRA] = self.get_extra_state()
        for name, child in self._as_cell._child_cells.items():
            child.state_dict(destination=state, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        for hook in self._state_dict_hooks:
            if hook(self, state, prefix, {}) is not None:
                raise RuntimeError(
                    "a state_dict post-hook must edit the dictionary in place, and return None"
                )
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> _IncompatibleKeys:
        """Copies values in, and returns `(missing_keys, unexpected_keys)`. With `strict`, any is an error."""
        _arguments.of_type("Cell.load_state_dict", "state_dict", state_dict, Mapping)
        keys = _IncompatibleKeys([], [])
        errors: list[str] = []
        self._load_tree(OrderedDict(state_dict), "", keys, errors)
        if strict:
            errors += [
                f"{kind} keys: {found}"
                for kind, found in zip(("missing", "unexpected"), keys, strict=True)
                if found
            ]
        if errors:
            raise RuntimeError(f"{type(self).__name__}.load_state_dict: {'; '.join(errors)}")
        return keys

    def _load_tree(
        self, state: dict[str, Any], prefix: str, keys: _IncompatibleKeys, errors: list[str]
    ) -> None:
        self._load_from_state_dict(state, prefix, {}, True, *keys, errors)
        for name, child in self._as_cell._child_cells.items():
            path = f"{prefix}{name}."
            child._load_tree(
                {key: value for key, value in state.items() if key.startswith(path)}, path, keys, errors
            )
        for hook in self._load_state_dict_post_hooks:
            hook(self, keys)

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Loads this Cell's own entries. Libraries override it, so its name and arguments are fixed."""
        for hook in self._load_state_dict_pre_hooks:
            hook(self, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)
        own: dict[str, Tensor | None] = {prefix + name: value for name, value in self._own_state().items()}
        if self._overrides("set_extra_state"):
            own[prefix + _EXTRA] = None
        for key, target in own.items():
            if key not in state_dict:
                missing_keys.append(key)
            elif target is None:
                self.set_extra_state(state_dict[key])
            elif not isinstance(value := state_dict[key], Tensor):
                error_msgs.append(f"{key!r} must be a Tensor, but is a {type(value).__name__}")
            elif value.shape != target.shape and (target.shape, value.shape) != ((), (1,)):
                error_msgs.append(f"{key!r} has shape {target.shape}, but the value has shape {value.shape}")
            elif isinstance(target, Parameter):
                target.set_data(value)
            else:
                target._replace(_core.copy(_core.cast(value, target.dtype).reshape(target.shape)))
                # Compiled code holds the old value as a constant.
                self._as_cell._note_change()
        below = tuple(f"{prefix}{name}." for name in self._as_cell._child_cells)
        unexpected_keys += [
            key
            for key in state_dict
            if key.startswith(prefix) and key not in own and not key.startswith(below)
        ]

    def register_state_dict_pre_hook(self, hook: Callable[..., None]) -> HookHandle:
        """Calls `hook(cell, prefix, keep_vars)` before this Cell's state is collected."""
        return self._as_cell._append_hook("_state_dict_pre_hooks", Hook(hook))

    def register_state_dict_post_hook(self, hook: Callable[..., None]) -> HookHandle:
        """Calls `hook(cell, state_dict, prefix, local_metadata)` afterwards. It may edit `state_dict`."""
        return self._as_cell._append_hook("_state_dict_hooks", Hook(hook))

    def register_load_state_dict_pre_hook(self, hook: Callable[..., None]) -> HookHandle:
        """Calls `hook` before this Cell is loaded. It may edit its dictionary and lists.

        It gets `(cell, state_dict, prefix, local_metadata, strict, missing_keys,
        unexpected_keys, error_msgs)`.
        """
        return self._as_cell._append_hook("_load_state_dict_pre_hooks", Hook(hook))

    def register_load_state_dict_post_hook(self, hook: Callable[..., None]) -> HookHandle:
        """Calls `hook(cell, incompatible_keys)` afterwards. It may edit both lists of keys."""
        return self._as_cell._append_hook("_load_state_dict_post_hooks", Hook(hook))
