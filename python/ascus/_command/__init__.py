"""The `ascus` command: its arguments, and `run`. The other commands load only when they are chosen."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from ascus import __version__


def main() -> None:
    """Runs the command line."""
    parser = argparse.ArgumentParser(
        prog="ascus", description="A deep-learning framework with MindSpore's API."
    )
    parser.add_argument("--version", action="version", version=f"ascus {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        help="run a program with Ascus as `mindspore`",
        description="Runs a program with Ascus as `mindspore`, even where the real one is installed.",
        usage="%(prog)s [-h] (script.py | -m module) [argument ...]",
    )
    commands.add_parser("info", help="list the versions and the devices")
    _add_file_commands(commands)
    # All that follows `run` is for Python, options too, and argparse would claim some of it.
    if sys.argv[1:2] == ["run"] and sys.argv[2:3] not in (["-h"], ["--help"]):
        _run(run, sys.argv[2:])
    options = parser.parse_args()
    module = {"info": "info", "bench": "running", "inspect": "inspecting"}.get(options.command, "converting")
    try:
        getattr(import_module(f"{__name__}.{module}"), options.command)(options)
    except (ValueError, TypeError, IndexError, RuntimeError, OSError, MemoryError) as error:
        sys.exit(f"ascus {options.command}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _add_file_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    secret = argparse.ArgumentParser(add_help=False)
    secret.add_argument("--key-file", type=Path, help="a file that holds the key of an encrypted input")
    secret.add_argument(
        "--mode", default="AES-GCM", choices=["AES-GCM", "AES-CBC", "SM4-CBC"], help="its cipher"
    )

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", parents=[secret]
        )

    add("inspect", "describe a checkpoint or a MindIR model").add_argument(
        "source", type=Path, metavar="FILE"
    )
    convert = add("convert", "turn .ckpt and .safetensors into each other, or .mindir into .onnx or either")
    quantize = add("quantize", "give a MindIR model 8-bit weights, as .mindir or .onnx")
    for command in (convert, quantize):
        command.add_argument("source", type=Path)
        command.add_argument("target", type=Path, help="its suffix names the format")
    quantize.add_argument(
        "--calibration",
        type=Path,
        nargs="+",
        metavar="NPY",
        help="typical samples along the first axis, a file for each input; layers then compute in 8 bits too",
    )
    quantize.add_argument(
        "--weight-bits", type=int, choices=range(2, 9), help="by default 8, or 7 with calibration"
    )
    bench = add("bench", "time a MindIR model")
    bench.add_argument("source", type=Path, metavar="MODEL")
    bench.add_argument(
        "--shape", nargs="+", metavar="1x3x224x224", help="of each input; open sizes are 1 without it"
    )
    bench.add_argument("--seconds", type=float, default=2, help="how long to measure (default: 2)")
    bench.add_argument("--threads", type=int)
    bench.add_argument("--device", default="CPU", choices=["CPU", "GPU"], type=str.upper)


def _run(parser: argparse.ArgumentParser, program: list[str]) -> None:
    if not program:
        parser.error("name a script to run")
    hook = sys.modules.get("_ascus_hook")
    if hook is None:
        parser.error("this Python did not load ascus.pth when it started; install Ascus into it with pip")
    # The choice travels in the environment, so that the program's own child processes share it.
    os.execve(sys.executable, [sys.executable, *program], os.environ | {hook.PREFER_ASCUS: "1"})
