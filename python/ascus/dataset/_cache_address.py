"""Where a cache server listens, and how it is kept to one user."""

import os
import stat

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 50052
LOWEST_PORT = 1025
HIGHEST_PORT = 65535


def chosen_host(hostname: str | None) -> str:
    """`hostname`, or else `MS_CACHE_HOST`. Raises unless it names this machine."""
    host = os.environ.get("MS_CACHE_HOST", DEFAULT_HOST) if hostname is None else hostname
    if host not in (DEFAULT_HOST, "localhost", "::1"):
        raise RuntimeError(
            f"Invalid host name {host!r}: the cache runs only on the local machine, {DEFAULT_HOST}"
        )
    return host


def chosen_port(port: int | None) -> int:
    """`port`, or else `MS_CACHE_PORT`. It names a socket file; no network port is opened."""
    given = os.environ.get("MS_CACHE_PORT", str(DEFAULT_PORT)) if port is None else str(port)
    if not (given.isdecimal() and LOWEST_PORT <= int(given) <= HIGHEST_PORT):
        origin = "MS_CACHE_PORT" if port is None else "Port"
        raise RuntimeError(f"{origin} must be in range ({LOWEST_PORT}..{HIGHEST_PORT}), but is {given}")
    return int(given)


def private_folder(create: bool = False) -> str:
    """The folder of this user's sockets and logs. Raises if it exists and anyone else could enter it."""
    # Not TMPDIR: it may differ between the shells that start and use a server.
    folder = os.path.abspath(os.environ.get("ASCUS_CACHE_DIR") or f"/tmp/ascus-cache-{os.geteuid()}")
    if not os.path.lexists(folder):
        if not create:
            return folder
        os.makedirs(folder, 0o700, exist_ok=True)
    status = os.lstat(folder)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise RuntimeError(
            f"'{folder}' must be this user's own folder, with mode 0700. ASCUS_CACHE_DIR can name another"
        )
    return folder
