"""The `dataset-cache` command, which is also installed as `cache_admin`."""

import argparse
import fcntl
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

from ascus._sharing import CacheRequest
from ascus.dataset import _cache_address as address
from ascus.dataset._cache_requests import ask, list_caches

_STOP_PATIENCE = 30
_HELP = f"""\
Syntax:
{{0}} [--start | --stop]
                [[-h | --hostname] <hostname>]            Default is {address.DEFAULT_HOST}.
                [[-p | --port] <port number>]             Default is {address.DEFAULT_PORT}.
                [[-w | --workers] <number of workers>]    Default is half the cores.
                [[-s | --spilldir] <spilling directory>]  Default is no spilling.
                [[-l | --loglevel] <log level>]           Default is 1 (INFO level).
            [--destroy_session | -d] <session id> ...
            [--generate_session | -g]
            [--list_sessions]
            [--server_info]
            [--help]
Every command takes -h and -p. MS_CACHE_HOST and MS_CACHE_PORT change their defaults."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RuntimeError(f"Invalid arguments provided: {message}\nPlease try `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command line, and returns its exit status."""
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except (RuntimeError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _run(arguments: Sequence[str]) -> None:
    name = "cache_admin" if os.path.basename(sys.argv[0]) == "cache_admin" else "dataset-cache"
    parser = _Parser(name, add_help=False, allow_abbrev=False)
    for flags in ("--start", "--stop", "--generate_session -g", "--list_sessions", "--server_info", "--help"):
        parser.add_argument(*flags.split(), dest="commands", action="append_const", const=flags.split()[0])
    parser.add_argument("-d", "--destroy_session", type=int, nargs="+", action="extend")
    parser.add_argument("-h", "--hostname")
    parser.add_argument("-s", "--spilldir")
    for flags in ("-p --port", "-w --workers", "-l --loglevel"):
        parser.add_argument(*flags.split(), type=int)
    options = parser.parse_args(arguments)

    commands = (options.commands or []) + (["--destroy_session"] if options.destroy_session else [])
    if not commands:
        raise RuntimeError(f"No command provided\nPlease try `{name} --help` for more information")
    if len(commands) > 1:
        raise RuntimeError(f"Only one command at a time is allowed.  Invalid command: {commands[1]}")
    if commands == ["--help"]:
        print(_HELP.format(name))
        return
    host, port = address.chosen_host(options.hostname), address.chosen_port(options.port)
    if commands != ["--start"] and (options.workers, options.spilldir, options.loglevel) != (
        None,
        None,
        None,
    ):
        parser.error("--workers, --spilldir and --loglevel are for --start")

    match commands[0]:
        case "--start":
            _start(host, port, options.workers, options.spilldir, options.loglevel)
        case "--stop":
            _stop(port)
        case "--generate_session":
            print(f"Session created for server on port {port}: {ask(port, CacheRequest.NewSession)[0]}")
        case "--destroy_session":
            for session in options.destroy_session:
                if not 0 < session < 2**32:
                    raise RuntimeError(f"Session id {session} not found in server on port {port}.")
                ask(port, CacheRequest.DestroySession, session)
                print(f"Drop session successfully for server on port {port}")
        case "--list_sessions":
            _list_sessions(port)
        case _:
            _describe(port, name)


def _start(
    host: str, port: int, workers: int | None, spill_folder: str | None, log_level: int | None
) -> None:
    cores = len(os.sched_getaffinity(0))
    workers = max(cores // 2, 1) if workers is None else workers
    if not 1 <= workers <= max(cores, 100):
        raise RuntimeError(f"Number of workers must be in range of 1 and {max(cores, 100)}.")
    if log_level not in (None, 0, 1, 2, 3, 4):
        raise RuntimeError("Log level must be in range (0..4).")
    if spill_folder is not None:
        spill_folder = os.path.abspath(spill_folder)
        os.makedirs(spill_folder, 0o700, exist_ok=True)
        if not os.access(spill_folder, os.W_OK | os.X_OK):
            raise RuntimeError(f"The spilling directory '{spill_folder}' cannot be written.")
    settings = {
        "hostname": host,
        "port": port,
        "number of workers": workers,
        "log level": 1 if log_level is None else log_level,
        "spill dir": spill_folder,
    }

    folder = address.private_folder(create=True)
    log_path = f"{folder}/{port}.log"
    # The server inherits the lock, and so holds it for exactly as long as it lives.
    with open(f"{folder}/{port}.lock", "w") as lock:
        if not _try_lock(lock.fileno()):
            raise RuntimeError(f"Cache server is already up and running on port {port}.")
        with open(log_path, "w") as log:
            launcher = subprocess.run(
                [sys.executable, "-P", "-m", "ascus.dataset._cache_server", folder, json.dumps(settings)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
                check=False,
            )
    if launcher.returncode != 0:
        raise RuntimeError(f"The cache server failed to start; see {log_path}")
    print("Cache server startup completed successfully!")
    process = int(launcher.stdout.split()[-1])
    print(f"The cache server daemon has been created as process id {process} and listening on port {port}.")
    print(f"\nIts log is {log_path}")


def _try_lock(file: int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _stop(port: int) -> None:
    folder = address.private_folder()
    try:
        ask(port, CacheRequest.Stop)
    except RuntimeError:
        raise RuntimeError(f"Server on port {port} is not reachable or has been shutdown already.") from None
    deadline = time.monotonic() + _STOP_PATIENCE
    with open(f"{folder}/{port}.lock", "w") as lock:
        while not _try_lock(lock.fileno()):
            if time.monotonic() > deadline:
                raise RuntimeError(f"Cache server on port {port} has not stopped after {_STOP_PATIENCE} s.")
            time.sleep(0.01)
    print(f"Cache server on port {port} has been stopped successfully.")


def _list_sessions(port: int) -> None:
    caches = list_caches(port)
    print(f"Listing sessions for server on port {port}\n")
    if not caches:
        print("No active sessions.")
        return
    line = "{:>12}{:>12}{:>12}{:>12}{:>16}{:>10}"
    print(line.format("Session", "Cache Id", "Mem cached", "Disk cached", "Avg cache size", "Numa hit"))
    for session, key, in_memory, on_disk, mean_size in caches:
        # Rows are not placed by NUMA node, so there are no hits to count.
        print(
            line.format(
                session, *(value or "n/a" for value in (key % 2**32, in_memory, on_disk, mean_size, 0))
            )
        )


def _describe(port: int, name: str) -> None:
    settings = json.loads(ask(port, CacheRequest.Describe)[1])
    rule = "-" * 70
    print(f"Cache Server Configuration: \n{rule}\n{'config name':20}value\n{rule}")
    for setting, value in settings.items():
        print(f"{setting:20}{value}")
    print(rule)
    if sessions := dict.fromkeys(cache[0] for cache in list_caches(port)):
        print("Active sessions: \n" + "  ".join(map(str, sessions)))
        print(f"(Please use '{name} --list_sessions' to get detailed info of sessions.)")
    else:
        print("No active sessions.")


if __name__ == "__main__":
    sys.exit(main())
