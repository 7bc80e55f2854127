"""Lets one thread put its own code around calls of chosen functions and methods, for a while."""

import functools
import inspect
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, TypeAlias

#: A module or a class, and the name of a function in it.
Site: TypeAlias = tuple[object, str]
#: Each is called in place of its site, with the function (bound, if a method) and then the arguments.
Handlers: TypeAlias = Mapping[Site, Callable[..., Any]]


class _Thread(threading.local):
    handlers: Handlers = MappingProxyType({})


_thread = _Thread()
_installed: set[Site] = set()
_installing = threading.Lock()


def _install(site: Site) -> None:
    """A stand-in stays for good: other threads may be inside it, and changing a class is slow."""
    owner, name = site
    original = inspect.getattr_static(owner, name)
    is_method = isinstance(owner, type)

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        function = original
        if is_method:
            function, args = original.__get__(args[0], type(args[0])), args[1:]
        handler = _thread.handlers.get(site)
        return function(*args, **kwargs) if handler is None else handler(function, *args, **kwargs)

    functools.update_wrapper(stand_in, original)
    setattr(owner, name, stand_in)


@contextmanager
def interposed(handlers: Handlers) -> Iterator[None]:
    """Meanwhile, this thread's calls at these sites, and at no others, go to their handlers."""
    with _installing:
        for site in handlers.keys() - _installed:
            _install(site)
            _installed.add(site)
    before, _thread.handlers = _thread.handlers, handlers
    try:
        yield
    finally:
        _thread.handlers = before
