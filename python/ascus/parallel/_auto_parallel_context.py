"""The parallel context as an object, which programs written for MindSpore import."""

from collections.abc import Callable
from typing import Any

from ascus._sharding import settings

#: Where a method's name is not that of the key.
_KEYS = {"all_reduce_fusion_split_indices": "all_reduce_fusion_config", "strategy_search_mode": "search_mode"}


class _Context:
    """It has `get_<key>()`, `set_<key>(value)` and `get_<key>_is_set()` for the context's keys."""

    reset = staticmethod(settings.reset_auto_parallel_context)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        verb, _, rest = name.partition("_")
        key = _KEYS.get(rest, rest).removesuffix("_is_set")
        try:
            first = settings.Settings().get(key) if verb in ("get", "set") else settings.current.get("")
        except ValueError:
            raise AttributeError(f"the parallel context has no method {name!r}") from None
        if verb == "set":
            # A further argument names the group, and the setting holds for all.
            return lambda value, group="": settings.set_auto_parallel_context(**{key: value})
        if rest.endswith("_is_set"):
            return lambda: (
                getattr(settings.current, key, settings.current.get(key))
                != getattr(settings.Settings, key, first)
            )
        return lambda group="": settings.current.get(key)


def auto_parallel_context() -> _Context:
    """The context."""
    return _Context()
