"""Reading text as people save it."""

import codecs
from typing import Any


def read_text(path: str) -> str:
    """A file in UTF-8, or in UTF-16 with a byte-order mark. Other bytes survive, as in file names."""
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            return data.decode("utf-16")
        except UnicodeDecodeError as error:
            raise ValueError(f"'{path}' starts as UTF-16, but is not: {error.reason}") from None
    return data.decode("utf-8-sig", "surrogateescape")


def read_json(path: str, what: str) -> Any:
    """The value in a JSON file. `what` names the file in errors."""
    import json

    try:
        return json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{what} {path!r} is not JSON: {error}") from None
