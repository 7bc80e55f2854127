"""Lets one thread put its own code around calls of chosen functions and methods, for a while."""

import functools
import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, TypeAlias

from ascus._locks import fork_safe_lock

#: A module or a class, and the name of a function in it.
Site: TypeAlias = tuple[object, str]
#: Each is called in place of its site, with the function and then the arguments, a method's `self` first.
Handlers: TypeAlias = Mapping[Site, Callable[..., Any]]


class _Thread(threading.local):
    by_purpose: Mapping[str, Handlers] = MappingProxyType({})


_thread = _Thread()
#: The scopes, of all threads, that use each stand-in, and what its owner held before.
_users: Counter[Site] = Counter()
_replaced: dict[Site, Any] = {}
_installing = fork_safe_lock()


def _install(site: Site) -> None:
    owner, name = site
    original = inspect.getattr_static(owner, name)
    _replaced[site] = vars(owner).get(name)

    def call_original(*args: Any, **kwargs: Any) -> Any:
        return original.__get__(args[0], type(args[0]))(*args[1:], **kwargs)

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        function = call_original if isinstance(owner, type) else original
        for handlers in _thread.by_purpose.values():
            if site in handlers:
                function = functools.partial(handlers[site], function)
        return function(*args, **kwargs)

    functools.update_wrapper(stand_in, original)
    setattr(owner, name, stand_in)


def _remove(site: Site) -> None:
    if (own := _replaced.pop(site)) is None:
        delattr(*site)
    else:
        setattr(*site, own)


@contextmanager
def interposed(purpose: str, handlers: Handlers) -> Iterator[None]:
    """Meanwhile, this thread's calls go to these handlers, which replace any others of that purpose."""
    with _installing:
        for site in handlers:
            if not _users[site]:
                _install(site)
            _users[site] += 1
    before = _thread.by_purpose
    _thread.by_purpose = {**before, purpose: handlers}
    try:
        yield
    finally:
        _thread.by_purpose = before
        with _installing:
            for site in handlers:
                _users[site] -= 1
                if not _users[site]:
                    del _users[site]
                    _remove(site)
