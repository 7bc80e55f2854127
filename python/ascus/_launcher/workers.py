"""The processes that `msrun` starts, and their logs."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence


class Worker:
    """One rank. It leads a process group, so that ending it ends whatever it started."""

    def __init__(
        self,
        rank: int,
        command: Sequence[str],
        environment: Mapping[str, str],
        log: str,
        cores: set[int] | None,
        appends: bool,
    ) -> None:
        self.rank, self.log = rank, log
        with open(log, "ab" if appends else "wb") as output:
            self._shown = output.tell()
            allowed = os.sched_getaffinity(0)
            try:
                # A child inherits the cores of the thread that starts it.
                os.sched_setaffinity(0, cores or allowed)
                self._process = subprocess.Popen(
                    command,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    process_group=0,
                )
            finally:
                os.sched_setaffinity(0, allowed)

    @property
    def status(self) -> int | None:
        """None while it runs; negative for a signal. The process is not reaped, so its id stays its own."""
        ended = os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return None if ended is None else ended.si_status * (1 if ended.si_code == os.CLD_EXITED else -1)

    def ending(self) -> str:
        """How it ended."""
        status = self.status or 0
        how = (
            f"was killed by signal {-status} ({signal.strsignal(-status)})"
            if status < 0
            else f"exited with status {status}"
        )
        return f"rank {self.rank} {how}"

    def signal(self, number: int) -> None:
        os.kill(self._process.pid, number)

    def end(self) -> None:
        """Kills what is left of its group."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def show_news(self, whole_lines: bool = True) -> None:
        """Copies to the standard output what its log has gained."""
        with contextlib.suppress(OSError), open(self.log, "rb") as log:
            log.seek(self._shown)
            news = log.read()
            if whole_lines:
                news = news[: max(news.rfind(b"\n"), news.rfind(b"\r")) + 1]
            self._shown += len(news)
            sys.stdout.buffer.write(news)
            sys.stdout.flush()
