"""Files that may be in object storage. A URL goes through fsspec, and any other path to the system."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

Path: TypeAlias = str | os.PathLike[str]
#: What an object's version may be called, where it is listed.
_VERSION_KEYS = ("size", "ETag", "etag", "generation", "LastModified", "last_modified", "mtime", "created")
_FETCHES_AT_ONCE = 16


def is_url(path: object) -> bool:
    return isinstance(path, str) and re.match(r"[a-zA-Z][\w+.\-]+://", path) is not None


@contextlib.contextmanager
def _store(url: str) -> Iterator[tuple[Any, str]]:
    """Its file system, and its path in that. Whatever goes wrong meanwhile is an OSError that names it."""
    try:
        import fsspec

        # Others write there too, so no listing is kept.
        yield fsspec.url_to_fs(url, use_listings_cache=False)
    except ImportError as error:
        raise OSError(
            f"{url!r} needs fsspec and its package for that storage, such as s3fs: {error}"
        ) from None
    except Exception as error:
        kind = FileNotFoundError if isinstance(error, FileNotFoundError) else OSError
        raise kind(f"cannot use {url!r}: {type(error).__name__}: {error}") from error


def absolute(path: Path) -> str:
    """Behind any symbolic links, since renaming over a link would replace it, and not its file."""
    return str(path) if is_url(path) else os.path.realpath(path)


def make_folder(path: Path) -> str:
    """Returns it as `absolute` does. Object storage has no folders to make."""
    if not is_url(path):
        os.makedirs(path, exist_ok=True)
    return absolute(path)


def exists(path: str) -> bool:
    if not is_url(path):
        return os.path.exists(path)
    with _store(path) as (system, inner), contextlib.suppress(FileNotFoundError):
        # Its own `exists` takes a store that is out of reach for an empty one.
        return bool(system.info(inner))
    return False


def names_in(folder: str) -> list[str]:
    """None, if there is no such folder."""
    with contextlib.suppress(FileNotFoundError):
        if not is_url(folder):
            return os.listdir(folder)
        with _store(folder) as (system, inner):
            return [name.rstrip("/").rpartition("/")[2] for name in system.ls(inner, detail=False)]
    return []


def remove(path: str) -> None:
    """It need not exist."""
    with contextlib.suppress(FileNotFoundError):
        if not is_url(path):
            return os.remove(path)
        with _store(path) as (system, inner):
            system.rm_file(inner)
    return None


@contextlib.contextmanager
def _stand_in(url: str) -> Iterator[str]:
    """A temporary file's path. An error that names it is made to name the URL."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="ascus-") as folder:
        path = os.path.join(folder, url.rpartition("/")[2] or "file")
        try:
            yield path
        except ValueError as error:
            raise ValueError(str(error).replace(path, url)) from None


@contextlib.contextmanager
def reading(path: str) -> Iterator[str]:
    """The path of a local file with its contents."""
    if not is_url(path):
        yield path
        return
    with _stand_in(path) as local:
        with _store(path) as (system, inner):
            system.get_file(inner, local)
        yield local


@contextlib.contextmanager
def writing(path: str) -> Iterator[str]:
    """The path of a local file to write. An object appears whole, once that is done."""
    if not is_url(path):
        yield path
        return
    with _stand_in(path) as local:
        yield local
        with _store(path) as (system, inner):
            system.put_file(local, inner)


def mirrored(path: Path, companions: str = "") -> str:
    """For the URL of a dataset's file, folder or glob pattern, the same in a local copy.

    Only what has changed since the last time is fetched. `companions` is a regular expression for the names
    of files beside it that are fetched too.
    """
    if not is_url(path := os.fspath(path)):
        return path
    import fcntl
    import hashlib

    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    with _store(path) as (system, given):
        inner = given.rstrip("/")
        # The folder above any wildcard.
        above = re.split(r"[*?\[]", inner)[0].rpartition("/")[0]
        root = os.path.join(cache, "ascus", "objects", hashlib.sha256(path.encode()).hexdigest()[:16])
        os.makedirs(root, exist_ok=True)
        # The ranks of one host share the copy.
        with open(f"{root}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            listed = (
                system.glob(inner, detail=True) if glob.has_magic(inner) else system.find(inner, detail=True)
            )
            if not listed:
                raise FileNotFoundError("nothing is there")
            for entry in system.ls(above, detail=True) if companions else ():
                if re.fullmatch(companions, entry["name"].rpartition("/")[2]):
                    listed[entry["name"]] = entry
            _copy(
                system,
                {name: entry for name, entry in listed.items() if entry["type"] == "file"},
                above,
                root,
            )
    return os.path.join(root, inner.removeprefix(above).lstrip("/"))


def _copy(system: Any, objects: dict[str, dict[str, Any]], above: str, root: str) -> None:
    """Leaves `root` with just these objects. A list beside it keeps the version of each."""
    import json
    import pathlib
    from concurrent.futures import ThreadPoolExecutor

    record, versions = pathlib.Path(f"{root}.json"), {}
    with contextlib.suppress(OSError, ValueError):
        versions = json.loads(record.read_text())
    # Some stores list a folder as an empty object.
    places = {
        name: os.path.join(root, name.removeprefix(above).lstrip("/")) for name in objects if name[-1] != "/"
    }
    if strays := [name for name, place in places.items() if os.path.normpath(place) != place]:
        raise ValueError(f"the object {strays[0]!r} has no plain name for a file")
    current = {name: repr([objects[name].get(key) for key in _VERSION_KEYS]) for name in places}
    stale = [
        name for name in places if versions.get(name) != current[name] or not os.path.isfile(places[name])
    ]
    kept = set(places.values()) - {places[name] for name in stale}
    for folder, _, names in os.walk(root, topdown=False):
        for path in {os.path.join(folder, name) for name in names} - kept:
            os.remove(path)
        if not os.listdir(folder):
            os.rmdir(folder)
    # A copy that is cut short must not pass for a whole one.
    record.write_text(json.dumps({name: current[name] for name in current.keys() - stale}))
    for name in stale:
        os.makedirs(os.path.dirname(places[name]), exist_ok=True)
    with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
        list(pool.map(lambda name: system.get_file(name, places[name]), stale))
    record.write_text(json.dumps(current))
