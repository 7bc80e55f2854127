"""Starts the tools that the environment asks for."""

import os

from ascus import context


def start() -> None:
    if "nan" in os.environ.get("ASCUS_DEBUG", "").split(","):
        context.set_context(check_nan=True)
    # At level 3 a rank computes, without its peers.
    if os.environ.get("MS_SIMULATION_LEVEL") in ("0", "1", "2"):
        from ascus.utils import dryrun

        dryrun.set_simulation()
    if os.environ.get("MS_RDR_ENABLE") == "1":
        from ascus._observing import recorder

        recorder.configure()
    if configuration := os.environ.get("MINDSPORE_DUMP_CONFIG"):
        from ascus._observing.dump import Dump

        Dump(configuration)
    if os.environ.get("MS_PROFILER_OPTIONS"):
        from ascus.profiler import EnvProfiler

        EnvProfiler.init_profiler()
