"""A number that tells a pipeline's description from others, and is the same in every process."""

import hashlib
import io
import pickle
import types
from typing import Any


class _Describer(pickle.Pickler):
    """Writes equal bytes for equal objects in any process. They are hashed, and never loaded."""

    def reducer_override(self, value: Any) -> Any:
        parts: tuple[object, ...]
        if isinstance(value, types.FunctionType):
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            parts = value.__qualname__, value.__code__, value.__defaults__, value.__kwdefaults__, closure
        elif isinstance(value, types.CodeType):
            parts = value.co_code, value.co_consts, value.co_names
        elif isinstance(value, types.ModuleType):
            parts = (value.__name__,)
        elif isinstance(value, type) and value is not tuple:
            parts = value.__module__, value.__qualname__
        else:
            return NotImplemented
        return tuple, (parts,)


def fingerprint(pipeline: object) -> int:
    """A positive 56-bit hash. Functions count by their code, defaults and closure."""
    description = io.BytesIO()
    describer = _Describer(description, 4)
    describer.fast = True  # The memo would record which equal objects happen to be the same one.
    try:
        describer.dump(pipeline)
    except Exception as error:
        raise RuntimeError(
            f"cache: a pipeline is known by its arguments, which must pickle and have no cycle: {error}"
        ) from error
    return int.from_bytes(hashlib.blake2b(description.getvalue(), digest_size=7).digest()) | 1
