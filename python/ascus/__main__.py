"""The `ascus` command."""

import argparse
import os
import sys

from ascus import __version__


def main() -> None:
    """Runs the command line."""
    parser = argparse.ArgumentParser(
        prog="ascus", description="A deep-learning framework with MindSpore's API."
    )
    parser.add_argument("--version", action="version", version=f"ascus {__version__}")
    run = parser.add_subparsers(dest="command", required=True).add_parser(
        "run",
        help="run a program with Ascus as `mindspore`",
        description="Runs a program with Ascus as `mindspore`, even where the real one is installed.",
        usage="%(prog)s [-h] (script.py | -m module) [argument ...]",
    )
    # All that follows `run` is for Python, options too, and argparse would claim some of it.
    command, program = sys.argv[1:2], sys.argv[2:]
    parser.parse_args(command + program if program[:1] in (["-h"], ["--help"]) else command)
    if not program:
        run.error("name a script to run")
    hook = sys.modules.get("_ascus_hook")
    if hook is None:
        run.error("this Python did not load ascus.pth when it started; install Ascus into it with pip")
    # The choice travels in the environment, so that the program's own child processes share it.
    os.execve(sys.executable, [sys.executable, *program], os.environ | {hook.PREFER_ASCUS: "1"})


if __name__ == "__main__":
    main()
