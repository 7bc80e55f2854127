"""The command line of `msrun`."""

import argparse
import re
from collections.abc import Callable, Sequence

from ascus._text_files import parse_json
from ascus.communication._launch import DEFAULT_PORT, LOOPBACK


def _flag(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected True or False, but got {text!r}")
    return text.lower() == "true"


def _from(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"expected at least {least}, but got {text}")
        return int(text)

    return number


def _ranks(text: str) -> list[int]:
    return [int(rank) for rank in text.split(",")]


def _span(text: str) -> range:
    if (ends := re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", text)) is None:
        raise ValueError(text)
    return range(int(ends[1]), int(ends[2] or ends[1]) + 1)


def _cores(text: str) -> bool | dict[int, set[int]]:
    """Whether to share out the cores, or those of each local rank."""
    if text.lower() in ("true", "false"):
        return _flag(text)
    try:
        return {
            int(name.removeprefix("device")): {core for span in spans for core in _span(span)}
            for name, spans in parse_json(text, "--bind_core").items()
            if name != "scheduler"
        }
    except (AttributeError, TypeError, ValueError):
        raise argparse.ArgumentTypeError(
            f'expected True, False or JSON such as {{"device0": ["0-3"]}}, but got {text!r}'
        ) from None


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Exits with a message if they are wrong."""
    parser = argparse.ArgumentParser(
        "msrun", description="Starts the ranks of a job. Run it once on each host."
    )
    add = parser.add_argument
    add("--worker_num", type=_from(1), default=8, help="ranks on all hosts (default: 8)")
    add("--local_worker_num", type=_from(1), help="ranks on this host (default: 8, or all if they are fewer)")
    add(
        "--master_addr",
        default=LOOPBACK,
        help="the first host, and the only address listened on (default: loopback)",
    )
    add("--master_port", type=_from(1), default=DEFAULT_PORT, help=f"(default: {DEFAULT_PORT})")
    add("--node_rank", type=_from(-1), default=-1, help="this host's number (default: by order of arrival)")
    add("--log_dir", default=".", help="for scheduler.log and worker_<rank>.log (default: here)")
    add("--worker_log_name", default="", help="in place of 'worker'; it may contain {ip} and {hostname}")
    add("--join", type=_flag, default=False, help="True to wait for the job, and fail if it does")
    add(
        "--tail_worker_log",
        type=_ranks,
        default=[-1],
        help="the ranks whose output --join shows (default: all)",
    )
    add("--cluster_time_out", type=_from(1), default=600, help="seconds for all ranks to join (default: 600)")
    add("--max_restarts", type=_from(0), default=0, help="how often to start a job again that has failed")
    add(
        "--bind_core",
        type=_cores,
        default=False,
        help='True to give each rank cores of its own, or {"device0": ["0-3"], ...}',
    )
    add("--rank_table_file", help="takes this host's ranks and devices from a rank table")
    add(
        "--sim_level",
        type=int,
        choices=range(-1, 4),
        default=-1,
        help="0 or more runs each rank without its peers",
    )
    add("--sim_rank_id", type=_from(-1), default=-1, help="with --sim_level, the only rank to run")
    add("script", help="a Python file, or any program")
    add("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args(arguments)
    options.local_worker_num = options.local_worker_num or min(8, options.worker_num)
    if options.local_worker_num > options.worker_num or options.sim_rank_id >= options.worker_num:
        parser.error(f"--local_worker_num and --sim_rank_id must fit a --worker_num of {options.worker_num}")
    return options
