"""A framework in a process of its own, which answers lines of JSON."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

PEERS = Path(os.environ.get("ASCUS_PEERS", Path.home() / ".cache/ascus-peers"))
PATIENCE_S = 180


class Worker:
    """A process that is suspended between its turns, so that its spinning threads slow no one.

    It starts with cold compile caches. A reply has the key "error" if the process gave none.
    """

    def __init__(self, python: Path, arguments: Sequence[str | Path], cleanup: ExitStack) -> None:
        scratch = cleanup.enter_context(tempfile.TemporaryDirectory())
        self._log = cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        env = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        env |= {"TORCHINDUCTOR_CACHE_DIR": scratch, "XDG_CACHE_HOME": scratch}
        self._process = subprocess.Popen(
            [python, "-B", *arguments],
            cwd=scratch,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        cleanup.callback(self._process.wait)
        cleanup.callback(self._signal, signal.SIGKILL)

    def ask(self, request: object = None) -> dict[str, Any]:
        """Gives the process a turn."""
        self._signal(signal.SIGCONT)
        os.write(self._requests.fileno(), json.dumps(request).encode() + b"\n")
        return self.reply()

    def reply(self) -> dict[str, Any]:
        """Waits for the process's next line, and then suspends it."""
        line = select.select([self._replies], [], [], PATIENCE_S)[0] and self._replies.readline()
        self._signal(signal.SIGSTOP)
        if line:
            return dict(json.loads(line))
        self._log.seek(0)
        lines = self._log.read().strip().splitlines() or ["no answer"]
        return {"error": next((text for text in reversed(lines) if "Error" in text), lines[-1])}

    def _signal(self, number: int) -> None:
        os.killpg(self._process.pid, number)


def replier() -> Callable[..., None]:
    """The worker's end: a function that sends its keywords. Frameworks' logs go to standard error instead."""
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    return lambda **fields: print(json.dumps(fields), file=replies)
