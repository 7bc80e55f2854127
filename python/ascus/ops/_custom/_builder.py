"""`CustomOpBuilder`: from a user's C++ to a module, with the system's compiler."""

from __future__ import annotations

import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from ascus import _arguments, _core
from ascus.ops._custom._kernels import Custom

_OP = "CustomOpBuilder"
_HEADERS = os.path.join(os.path.dirname(_core.__file__), "include")


def _paths(name: str, value: Any) -> list[str]:
    listed = value if isinstance(value, tuple | list) else [value]
    return [os.path.abspath(_arguments.of_type(_OP, name, path, str, os.PathLike)) for path in listed]


def _words(name: str, flags: str | None) -> list[str]:
    import shlex

    return [] if flags is None else shlex.split(_arguments.of_type(_OP, name, flags, str))


class CustomOpBuilder:
    """Compiles C++ `sources` into the library `name`, with `$CXX` or else g++.

    The library goes into the keyword `build_dir`, or else a folder `name` in `$MS_COMPILER_CACHE_PATH` or in
    `./kernel_meta`. Subclasses may override the `get_` methods.
    """

    def __init__(
        self,
        name: str,
        sources: str | Sequence[str],
        backend: str | None = None,
        include_paths: str | Sequence[str] | None = None,
        cflags: str | None = None,
        ldflags: str | None = None,
        **kwargs: Any,
    ) -> None:
        if not _arguments.of_type(_OP, "name", name, str).isidentifier():
            raise ValueError(f"{_OP}: name must be an identifier, but got {name!r}")
        self.name, self.backend = name, _arguments.one_of(_OP, "backend", backend, None, "CPU")
        for option in kwargs:
            _arguments.one_of(_OP, "an option", option, "build_dir", "debug_mode")
        cache = os.environ.get("MS_COMPILER_CACHE_PATH") or "kernel_meta"
        (self.build_dir,) = _paths("build_dir", kwargs.get("build_dir") or os.path.join(cache, name))
        self._sources = _paths("sources", sources)
        self._include_paths = _paths("include_paths", include_paths or [])
        self._cflags = [*(["-g"] if kwargs.get("debug_mode") else []), *_words("cflags", cflags)]
        self._ldflags = _words("ldflags", ldflags)

    def get_sources(self) -> list[str]:
        """The files to compile."""
        return list(self._sources)

    def get_include_paths(self) -> list[str]:
        """The folders of headers: the given ones, Ascus's and Python's."""
        import sysconfig

        return [*self._include_paths, _HEADERS, sysconfig.get_path("include")]

    def get_cflags(self) -> list[str]:
        """The compiler's options."""
        return ["-std=c++17", "-O2", "-fPIC", f"-DMS_EXTENSION_NAME={self.name}", *self._cflags]

    def get_ldflags(self) -> list[str]:
        """The linker's options."""
        return ["-shared", *self._ldflags]

    def build(self) -> str:
        """Compiles the library, unless nothing that goes into it has changed, and returns its path."""
        import hashlib
        import tempfile

        includes = [f"-I{path}" for path in self.get_include_paths()]
        command = [
            *_words("$CXX", os.environ.get("CXX") or "g++"),
            *self.get_cflags(),
            *includes,
            *self.get_sources(),
        ]
        # A process loads each path only once, so the name follows the contents.
        digest = hashlib.sha256(repr([command, self.get_ldflags()]).encode() + self._run([*command, "-E"]))
        library = os.path.join(self.build_dir, f"{self.name}-{digest.hexdigest()[:12]}.so")
        if not os.path.exists(library):
            os.makedirs(self.build_dir, exist_ok=True)
            # Other processes may be building the same, and must never load half of it.
            with tempfile.TemporaryDirectory(dir=self.build_dir) as scratch:
                self._run([*command, *self.get_ldflags(), "-o", draft := os.path.join(scratch, "library.so")])
                os.replace(draft, library)
        return library

    def load(self) -> ModuleType:
        """Builds and imports the library: a Python extension, or else a module of `Custom` operators."""
        import ctypes
        from importlib.util import module_from_spec, spec_from_file_location

        path = self.build()
        library = ctypes.CDLL(path)
        if hasattr(library, f"PyInit_{self.name}"):
            spec: Any = spec_from_file_location(self.name, path)
            module = module_from_spec(spec)
            spec.loader.exec_module(module)
            return module

        def kernel(name: str) -> Any:
            if name.startswith("__") or not hasattr(library, name):
                raise AttributeError(f"the library {self.name!r} has no kernel {name!r}")
            return vars(module).setdefault(name, Custom(f"{path}:{name}", func_type="aot"))

        module = ModuleType(self.name)
        vars(module).update(__file__=path, __getattr__=kernel)
        return module

    def _run(self, command: list[str]) -> bytes:
        import subprocess

        try:
            done = subprocess.run(command, capture_output=True, check=False)
        except FileNotFoundError:
            raise RuntimeError(
                f"{_OP}: there is no compiler {command[0]!r}; install it, or set CXX"
            ) from None
        if done.returncode != 0:
            raise RuntimeError(f"{_OP}: building {self.name} failed:\n{done.stderr.decode(errors='replace')}")
        return done.stdout
