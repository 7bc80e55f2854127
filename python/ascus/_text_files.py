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


def parse_json(text: str, what: str) -> Any:
    """The value of a JSON text. `what` names the text in errors."""
    import json

    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError(f"{what} is not JSON that can be read: it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"{what} is not JSON: {error}") from None


def read_json(path: str, what: str) -> Any:
    """The value in a JSON file. `what` names the file in errors."""
    return parse_json(read_text(path), f"{what} {path!r}")
