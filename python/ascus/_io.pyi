from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import NDArray

def write_checkpoint(
    path: str,
    entries: Iterable[tuple[str, NDArray[Any] | str]],
    checksum: bool = False,
    slice_bytes: int = ...,
) -> None: ...
def read_checkpoint(
    path: str, wanted: Callable[[str], bool], verify: bool = False
) -> tuple[dict[str, NDArray[Any] | str], bool]: ...
