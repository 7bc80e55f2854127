"""Jobs of real processes, which run the functions that tests hand them."""

import os
import socket
import subprocess
import sys
import traceback
from multiprocessing.connection import Connection, wait
from pathlib import Path

import cloudpickle

ROOT = Path(__file__).resolve().parents[2]
LONGEST_S = 240


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**more):
    """For a process that imports the tests' helpers, and shares the cores with many."""
    return (
        os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"} | {k: str(v) for k, v in more.items()}
    )


class Pool:
    def __init__(self, size, **variables):
        self.size, self.lines, self.processes = size, [], []
        shared = {"RANK_SIZE": size, "MS_SCHED_PORT": free_port(), **variables}
        for rank in range(size):
            ours, theirs = socket.socketpair()
            with theirs:
                command = [sys.executable, "-m", __name__, str(theirs.fileno())]
                env = environment(RANK_ID=rank, **shared)
                self.processes.append(subprocess.Popen(command, env=env, pass_fds=[theirs.fileno()]))
            self.lines.append(Connection(ours.detach()))

    def outcomes(self, function, *args, **kwargs):
        """What the function returns or raises on each rank."""
        call = cloudpickle.dumps((function, args, kwargs))
        for line in self.lines:
            line.send_bytes(call)
        answers = {}
        while len(answers) < self.size:
            # Once one rank has raised, the others may wait for it in vain.
            is_doomed = any(isinstance(answer, BaseException) for answer in answers.values())
            ready = wait([line for line in self.lines if line not in answers], 10 if is_doomed else LONGEST_S)
            if not ready:
                answers |= {line: TimeoutError("no answer") for line in self.lines if line not in answers}
            answers |= {line: cloudpickle.loads(line.recv_bytes()) for line in ready}
        return [answers[line] for line in self.lines]

    def close(self):
        for process in self.processes:
            process.kill()
        for process, line in zip(self.processes, self.lines, strict=True):
            process.wait()
            line.close()


def serve(line):
    import ascus
    from ascus import communication

    communication.init(os.environ.get("BACKEND"))
    while True:
        function, args, kwargs = cloudpickle.loads(line.recv_bytes())
        ascus.reset_auto_parallel_context()
        ascus.set_context(mode=ascus.PYNATIVE_MODE)
        ascus.set_seed(0)
        try:
            answer = function(*args, **kwargs)
        except Exception as error:
            error.add_note(f"On rank {communication.get_rank()}:\n{traceback.format_exc(-6)}")
            answer = error
        line.send_bytes(cloudpickle.dumps(answer))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
