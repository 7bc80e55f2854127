"""One host's part in a job: finding the scheduler, and starting, ending or restarting the ranks."""

import argparse
import contextlib
import os
import secrets
import shutil
import signal
import sys
import time
from types import FrameType

from ascus import _job
from ascus._launcher.workers import Worker
from ascus.communication import _launch

_TICK_S = 0.05
#: How long ranks get to report a failure themselves. It is more than the engine gives them.
_GRACE_S = 20
_LINGERING_S = 5


class Supervisor:
    """The first host's also serves the store, and so is the scheduler."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._command = _command(options.script, options.arguments)
        self._workers: list[Worker] = []
        self._is_told_to_stop = False
        is_alone = options.local_worker_num == options.worker_num or options.sim_level >= 0
        # Hosts have no way to agree on a secret of their own.
        secret = secrets.token_hex() if is_alone else os.path.basename(options.script)
        self._environment = {
            "PYTHONUNBUFFERED": "1",
            _launch.TOKEN: secret,
            **os.environ,
            "MS_ROLE": _launch.WORKER,
            "MS_WORKER_NUM": str(options.worker_num),
            "RANK_SIZE": str(options.worker_num),
            "MS_SCHED_HOST": options.master_addr,
            "MS_SCHED_PORT": str(options.master_port),
            "MS_TOPO_TIMEOUT": str(options.cluster_time_out),
            _launch.NODE: secrets.token_hex(8),
        }
        self._timeouts = _launch.timeouts(self._environment)
        token = _launch.described(self._environment).token
        self._server: _job.StoreServer | None = None
        try:
            if options.node_rank <= 0:
                self._server = _job.StoreServer(options.master_addr, options.master_port, token)
        except OSError:
            if is_alone or options.node_rank == 0:
                raise
        address = _job.StoreAddress(options.master_addr, options.master_port, token)
        self._store = _job.StoreClient(address, self._timeouts.joining, self._timeouts.silence)
        self._devices = self._take_ranks()
        os.makedirs(options.log_dir, exist_ok=True)
        self._log = os.path.join(
            options.log_dir, "scheduler.log" if self._server else f"node_{min(self._devices)}.log"
        )
        with open(self._log, "w"):
            self._note(f"the scheduler is at {options.master_addr}:{options.master_port}")

    def _take_ranks(self) -> dict[int, int | None]:
        """This host's ranks, each with its device if one is prescribed."""
        options, count = self._options, self._options.local_worker_num
        if options.sim_level >= 0:
            self._environment["MS_SIMULATION_LEVEL"] = str(options.sim_level)
            return dict.fromkeys([options.sim_rank_id] if options.sim_rank_id >= 0 else range(count))
        node = options.node_rank
        if options.rank_table_file:
            self._environment["RANK_TABLE_FILE"] = os.path.abspath(options.rank_table_file)
            servers = _launch.rank_table(options.rank_table_file)
            node = node if node >= 0 else 0 if self._server else self._store.add("hosts", 1)
            total = sum(len(server.devices) for server in servers)
            if node >= len(servers) or len(servers[node].devices) != count or total != options.worker_num:
                raise ValueError(
                    f"the rank table must have {options.worker_num} ranks, {count} of them on host {node}"
                )
            return dict(servers[node].devices)
        if self._server is None and node < 0:
            self._store.get("first host", self._timeouts.joining)
        first = self._store.add("ranks", count) - count if node < 0 else node * count
        if self._server is not None:
            self._store.set("first host", b"")
        if first + count > options.worker_num:
            raise ValueError(
                f"this host would have the ranks {first} to {first + count - 1} of only {options.worker_num}"
            )
        return dict.fromkeys(range(first, first + count))

    def run(self) -> int:
        """Returns the exit status."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._pass_on)
        for start in range(self._options.max_restarts + 1):
            scope = f"start {start}"
            try:
                failure = self._start(start) or self._watch(scope)
                if failure is not None:
                    failure = self._store.claim(f"{scope}/failure", failure)
                    self._await_reports(scope)
            except RuntimeError as error:
                failure, self._is_told_to_stop = (
                    f"{error}: the ranks {list(self._devices)} are cut off, or it has ended",
                    True,
                )
                self._await_reports(None)
            finally:
                self._end_workers()
            if failure is None or self._is_told_to_stop or start == self._options.max_restarts:
                break
            self._note(f"{failure}. Restart {start + 1} of {self._options.max_restarts}.", is_urgent=True)
        self._note(
            "the job is done" if failure is None else f"the job has failed: {failure}", failure is not None
        )
        deadline = time.monotonic() + _LINGERING_S
        while self._server is not None and self._server.caller_count > 1 and time.monotonic() < deadline:
            time.sleep(_TICK_S)
        return 0 if failure is None else 1

    def _start(self, start: int) -> str | None:
        """Returns what went wrong, if anything did."""
        options, cores = self._options, sorted(os.sched_getaffinity(0))
        name = (options.worker_log_name or "worker").replace("{hostname}", os.uname().nodename)
        name = name.replace("{ip}", self._store.own_host)
        share = max(len(cores) // len(self._devices), 1)
        for local, (rank, device) in enumerate(self._devices.items()):
            own = options.bind_core.get(local) if isinstance(options.bind_core, dict) else None
            if options.bind_core is True:
                own = {cores[(local * share + i) % len(cores)] for i in range(share)}
            threads = len(own) if own else max(_job.thread_count() // len(self._devices), 1)
            environment = {
                "OMP_NUM_THREADS": str(threads),
                **self._environment,
                "MS_NODE_ID": str(rank),
                "RANK_ID": str(rank),
            }
            environment |= {} if device is None else {"DEVICE_ID": str(device)}
            environment |= {_launch.RESTART_COUNT: str(start)} if options.max_restarts else {}
            log = os.path.join(options.log_dir, f"{name}_{rank}.log")
            try:
                self._workers.append(Worker(rank, self._command, environment, log, own, appends=start > 0))
            except OSError as error:
                return f"rank {rank} could not be started: {error}"
            if self._is_told_to_stop:  # The signal cannot have reached this rank, or those to come.
                return "it was told to stop while its ranks were starting"
        self._note(f"started the ranks {list(self._devices)}")
        return None

    def _watch(self, scope: str) -> str | None:
        """Waits for the whole job to end, and returns why if it failed."""
        is_counted = False
        while (failure := self._store.get(f"{scope}/failure", _TICK_S)) is None:
            self._show_news()
            statuses = [worker.status for worker in self._workers]
            if failed := [worker for worker, status in zip(self._workers, statuses, strict=True) if status]:
                return f"{failed[0].ending()}; see {failed[0].log}"
            if None in statuses:
                continue
            done = self._store.add(f"{scope}/exited", 0 if is_counted else len(statuses))
            is_counted = True
            if done >= self._options.worker_num or self._options.sim_level >= 0 or self._is_told_to_stop:
                return None
            if self._store.get(f"{scope}/complete") is None and self._store.add(f"{scope}/joined", 0) > 0:
                return f"the ranks {list(self._devices)} exited without joining the job"
        return failure.decode(errors="replace")

    def _await_reports(self, scope: str | None) -> None:
        """Gives the ranks time to say what happened, and to save their work."""
        start = time.monotonic()
        with contextlib.suppress(RuntimeError):
            if scope is not None and self._store.add(f"{scope}/joined", 0) == 0:
                return
            while any(worker.status is None for worker in self._workers):
                is_saving = scope is not None and self._store.add("saving", 0) > 0
                if time.monotonic() - start > (
                    self._timeouts.joining if is_saving else min(_GRACE_S, self._timeouts.silence)
                ):
                    return
                self._show_news()
                time.sleep(_TICK_S)

    def _end_workers(self) -> None:
        for worker in self._workers:
            self._note(
                worker.ending() if worker.status is not None else f"rank {worker.rank} has to be killed"
            )
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.end()
            if self._is_shown(worker):
                worker.show_news(whole_lines=False)

    def _pass_on(self, number: int, frame: FrameType | None) -> None:
        """The ranks may handle the first signal, and finish their step. A second ends them."""
        for worker in self._workers:
            worker.signal(signal.SIGKILL if self._is_told_to_stop else number)
        self._is_told_to_stop = True

    def _is_shown(self, worker: Worker) -> bool:
        return bool(self._options.join and {-1, worker.rank} & set(self._options.tail_worker_log))

    def _show_news(self) -> None:
        for worker in filter(self._is_shown, self._workers):
            worker.show_news()

    def _note(self, text: str, is_urgent: bool = False) -> None:
        with open(self._log, "a") as log:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), text, file=log)
        if is_urgent:
            print(f"msrun: {text}", file=sys.stderr, flush=True)


def _command(script: str, arguments: list[str]) -> list[str]:
    if script.endswith(".py") and os.path.isfile(script):
        return [sys.executable, script, *arguments]
    if shutil.which(script) is None:
        raise ValueError(f"{script!r} is neither a Python file nor a program")
    return [script, *arguments]
