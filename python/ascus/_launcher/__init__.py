"""`msrun`, which starts the ranks of a job on this host and sees them to their end."""

import os
import subprocess
import sys
from collections.abc import Sequence

from ascus._launcher.options import parse
from ascus._launcher.supervisor import Supervisor

#: In the process that stays behind, the descriptor on which it says that the job has started.
_REPORT = "ASCUS_LAUNCH_REPORT"


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    options = parse(arguments)
    report = os.environ.pop(_REPORT, None)
    if not options.join and report is None:
        return _detach(arguments, options.log_dir)
    try:
        supervisor = Supervisor(options)
    except (OSError, RuntimeError, ValueError) as error:
        _tell(report, f"msrun: {error}")
        return 1
    _tell(report, "")
    return supervisor.run()


def _tell(report: str | None, complaint: str) -> None:
    if report is not None:
        with open(int(report), "w") as pipe:
            print(complaint, file=pipe)
    elif complaint:
        print(complaint, file=sys.stderr)


def _detach(arguments: Sequence[str], log_dir: str) -> int:
    """Leaves the job to a process of its own session, once that has found the scheduler or become it."""
    reading, writing = os.pipe()
    process = subprocess.Popen(
        [sys.executable, "-m", __name__, *arguments],
        env=os.environ | {_REPORT: str(writing)},
        pass_fds=[writing],
        start_new_session=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),  # type: ignore[call-overload]
    )
    os.close(writing)
    with open(reading) as pipe:
        complaint = pipe.read()
    if complaint != "\n":
        print(complaint.strip() or "msrun: the job did not start", file=sys.stderr)
        return 1
    print(f"The job runs under process {process.pid}. Its logs are in {os.path.abspath(log_dir)}.")
    return 0
