"""Whole jobs, started as users start them."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from tests.distributed.pool import LONGEST_S, environment, free_port

MSRUN = str(Path(sys.executable).with_name("msrun"))
PRELUDE = """
import os, signal, sys, time
from pathlib import Path
import ascus
from ascus import Tensor, nn, ops
from ascus.communication import *

def total():
    return int(ops.AllReduce()(Tensor(get_rank() + 1)))

def say(name, value=""):
    Path("draft%d" % os.getpid()).write_text(str(value))
    os.replace("draft%d" % os.getpid(), f"{name}{get_rank()}")

def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.02)
"""


class Jobs:
    """Starts processes in one folder, and sees that none outlives the test."""

    def __init__(self, folder):
        self.folder, self.port, self._processes = folder, free_port(), []

    def script(self, text):
        (self.folder / "job.py").write_text(PRELUDE + textwrap.dedent(text))
        return self

    def start(self, *command, **variables):
        output = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        words = list(map(str, command))
        self._processes.append(
            subprocess.Popen(words, cwd=self.folder, env=environment(**variables), text=True, **output)
        )
        return self._processes[-1]

    def python(self, **variables):
        return self.start(sys.executable, "job.py", MS_SCHED_PORT=self.port, **variables)

    def msrun(self, size, *flags, through=(), program=("job.py",), **variables):
        usual = f"--worker_num={size}", f"--master_port={self.port}", "--join=True", "--log_dir=logs"
        return self.start(*through, MSRUN, *usual, *flags, *program, **variables)

    def said(self, name, ranks):
        """What `say` wrote on each of these ranks, once it has."""
        paths = [self.folder / f"{name}{rank}" for rank in ranks]
        until(lambda: all(path.exists() for path in paths))
        return [path.read_text() for path in paths]

    def log(self, rank):
        return (self.folder / f"logs/worker_{rank}.log").read_text()

    def tell(self, name):
        (self.folder / name).touch()

    def close(self):
        for process in self._processes:
            # msrun passes the first on to its ranks, and kills them at the second.
            for number in (signal.SIGTERM, signal.SIGTERM, signal.SIGKILL):
                process.send_signal(number)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=2)


def until(condition):
    deadline = time.monotonic() + LONGEST_S / 4
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def succeeds(process):
    """Its standard output."""
    output, errors = process.communicate(timeout=LONGEST_S)
    assert process.returncode == 0, output + errors
    return output


def fails(process):
    """Its standard error."""
    output, errors = process.communicate(timeout=LONGEST_S)
    assert process.returncode > 0, output + errors
    return errors


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Hosts:
    """Two network namespaces, with a cable between them."""

    ADDRESSES = "10.0.0.1", "10.0.0.2"

    def __init__(self):
        self._holders = [
            subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE) for _ in range(2)
        ]
        for holder in self._holders:
            until(
                lambda holder=holder: (
                    os.readlink(f"/proc/{holder.pid}/ns/net") != os.readlink("/proc/self/ns/net")
                )
            )
        self.ip(0, f"link add cable type veth peer name cable netns {self._holders[1].pid}")
        for host, address in enumerate(self.ADDRESSES):
            for words in (f"address add {address}/24 dev cable", "link set cable up", "link set lo up"):
                self.ip(host, words)

    def on(self, host):
        """What to put before a command."""
        return "nsenter", f"--net=/proc/{self._holders[host].pid}/ns/net"

    def ip(self, host, words):
        subprocess.run([*self.on(host), "ip", *words.split()], check=True)

    def close(self):
        for holder in self._holders:
            holder.communicate()
