"""The daemon that `dataset-cache --start` runs: it accepts connections, and the engine answers them."""

import contextlib
import json
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path
from typing import NoReturn

from ascus import _sharing

_SHARE_OF_MEMORY = 0.8


def main(folder: str, description: str) -> NoReturn:
    """Listens, prints the daemon's process id, and leaves it running."""
    settings = json.loads(description)
    # From within the folder, the socket's path is short enough however long the folder's is.
    os.chdir(folder)
    path = Path(f"{settings['port']}.socket")
    path.unlink(missing_ok=True)  # A server that was killed leaves it.
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path.name)
    path.chmod(0o600)
    listener.listen(socket.SOMAXCONN)
    listener.settimeout(1)
    if (daemon := os.fork()) != 0:
        print(daemon, flush=True)
        os._exit(0)
    os.dup2(2, 1)  # The command reads this pipe until it is closed.

    server = _sharing.CacheServer(
        description,
        os.fsencode(settings["spill dir"] or ""),
        int(_SHARE_OF_MEMORY * _memory_bytes()),
        settings["number of workers"],
        settings["log level"],
    )

    def stop(*_: object) -> NoReturn:
        path.unlink(missing_ok=True)
        os._exit(0)

    def attend(client: int) -> None:
        if server.attend(client):
            stop()

    signal.signal(signal.SIGTERM, stop)
    # Once its socket is deleted, nobody could reach the server to stop it.
    while path.exists():
        try:
            client, _ = listener.accept()
            threading.Thread(target=attend, args=[client.detach()], daemon=True).start()
        except TimeoutError:
            pass
        except (OSError, RuntimeError) as error:  # Descriptors or threads have run out, until clients leave.
            print(error, file=sys.stderr, flush=True)
            time.sleep(1)
    os._exit(0)


def _memory_bytes() -> int:
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            sizes.append(int(Path(limit).read_text()))
    return min(sizes)


if __name__ == "__main__":
    main(*sys.argv[1:])
