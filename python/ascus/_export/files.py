"""MindIR models in memory, and their files."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ascus
from ascus import _arguments, _core, _storage
from ascus._serialization.arguments import Encryption, FileName, encryption
from ascus.nn import GraphCell

#: Above this, a model's weights go to files of their own.
MOST_INLINE_BYTES = dict(zip(("MINDIR", "ONNX"), _core.most_inline_bytes(), strict=True))


class ModelFileError(ValueError, RuntimeError):
    """A model file is damaged, or its key is wrong. MindSpore raises either of the two for that."""


class FuncGraph:
    """A MindIR model, which `nn.GraphCell` runs. `user_info` is a dict of strings that is saved with it."""

    def __init__(self, model: _core.Mindir) -> None:
        self._model = model
        self.user_info = model.user_info()

    @property
    def producer_name(self) -> str:
        """The framework that wrote it, which decides how strictly the sizes of inputs are checked."""
        return self._model.producer()[0]

    @property
    def model_version(self) -> str:
        """That framework's version."""
        return self._model.producer()[1]

    def _amended(self) -> _core.Mindir:
        return self._model.amended(None, self.user_info)

    def __reduce__(self) -> tuple[Any, ...]:
        return _decoded, (self._amended().encode(), "a pickle")

    def __deepcopy__(self, memo: object) -> FuncGraph:
        return FuncGraph(self._amended())

    def __repr__(self) -> str:
        inputs = ", ".join(name for name, _, _ in self._model.inputs())
        return f"<FuncGraph({inputs}) from {self.producer_name} {self.model_version}>"


def _decoded(data: bytes, name: str) -> FuncGraph:
    return FuncGraph(_core.Mindir.decode(data, name))


def built(program: _core.Program, input_names: list[str]) -> FuncGraph:
    """The program as a model."""
    return FuncGraph(program.to_mindir(input_names, ascus.__version__))


def load(file_name: FileName, **kwargs: Any) -> FuncGraph:
    """Reads a MindIR file for `nn.GraphCell`.

    An encrypted one takes `dec_key` and `dec_mode`. That may be a function of the path and the key, which
    returns the plain bytes.
    """
    key, mode = kwargs.pop("dec_key", None), kwargs.pop("dec_mode", "AES-GCM")
    if kwargs:
        error = NotImplementedError if "obf_func" in kwargs else TypeError
        raise error(f"load: there is no option {min(kwargs)!r}")
    if not isinstance(file_name, str | os.PathLike):
        raise ValueError(f"load: file_name must be a str or a path, but got {type(file_name).__name__}")
    path = os.fspath(file_name)
    if _storage.is_url(path):
        raise ValueError(f"load: a model is read from a local file, not from the URL {path!r}")
    if not os.path.exists(path):
        others = [path + ".mindir", path.removesuffix(".mindir") + "_graph.mindir"]
        hint = next((f"; did you mean {other!r}?" for other in others if os.path.isfile(other)), "")
        raise ValueError(f"the model {path!r} does not exist{hint}")
    try:
        if callable(mode) and key is not None:
            return _decoded(bytes(mode(path, key)), path)
        return FuncGraph(_core.Mindir.read(path, *encryption("load", "dec", key, mode)))
    except ValueError as error:
        raise ModelFileError(*error.args) from None


def load_mindir(file_name: FileName) -> FuncGraph:
    """`load`, under the name that goes with `save_mindir`."""
    return load(file_name)


def save_mindir(model: FuncGraph, file_name: FileName) -> None:
    """Writes a model that `load` gave."""
    _arguments.of_type("save_mindir", "model", model, FuncGraph)
    write_mindir(model, target_path("save_mindir", file_name, ".mindir"))


def target_path(caller: str, file_name: FileName, suffix: str) -> Path:
    """The absolute path with its suffix, in a folder that now exists."""
    if not isinstance(file_name, str | os.PathLike) or not os.path.basename(file_name):
        raise ValueError(f"{caller}: file_name must name a file, but got {file_name!r}")
    if _storage.is_url(file_name):
        raise ValueError(f"{caller}: a model is written to a local file, not to the URL {file_name!r}")
    path = Path(os.path.realpath(os.fspath(file_name).removesuffix(suffix) + suffix))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_mindir(graph: FuncGraph, path: Path, secret: Encryption | None = None) -> Path:
    """Returns the path of the graph, which differs if the weights lie apart."""
    written = graph._amended().write(path, *(secret or Encryption()), MOST_INLINE_BYTES["MINDIR"])
    return Path(os.fsdecode(written))


def write_onnx(
    program: _core.Program, path: Path, names: dict[str, list[str]], stores: bool = True, lists: bool = False
) -> None:
    """`names` may have those of the "inputs", the "outputs" and the dynamic "axes"."""
    inputs, outputs, axes = (names.get(kind, []) for kind in ("inputs", "outputs", "axes"))
    program.write_onnx(
        path, inputs, outputs, axes, stores, lists, MOST_INLINE_BYTES["ONNX"], ascus.__version__
    )


def write_converted(cell: GraphCell, path: Path) -> None:
    """A loaded model as ONNX, with the inputs that it declares."""
    write_onnx(cell._runner().program(), path, {"inputs": cell._input_names()})


def write_enciphered(
    path: Path, write: Callable[[Path], object], cipher: Callable[[bytes, bytes], bytes], key: bytes
) -> None:
    """Writes what a user's function makes of a model's bytes."""
    import tempfile

    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        plain = Path(folder, path.name)
        write(plain)
        if list(Path(folder).iterdir()) != [plain]:
            raise ValueError(
                "export: a function cannot encrypt a model whose weights need files of their own"
            )
        secret = plain.with_suffix(".secret")
        secret.write_bytes(cipher(plain.read_bytes(), key))
        secret.replace(path)
