"""Operators in one framework. For each request on standard input, times a burst of one of them."""

import importlib
import json
import sys
import timeit
from functools import cache
from typing import Any

import numpy as np

from operator_cases import CASES, SIZES, inputs
from worker import replier

SLICE_SECONDS = 0.002
SLICES = 3
SAMPLES = 64


def variables(api: str, size: str) -> dict[str, Any]:
    """What the cases' expressions can name."""
    framework = importlib.import_module(api)
    if api == "torch":
        convert, as_state = framework.tensor, framework.clone
        names = {"torch": framework, "F": framework.nn.functional}
        names["vision"] = importlib.import_module("torchvision.ops")
    else:
        convert, as_state = framework.Tensor, framework.Parameter
        names = vars(framework.ops) | {"Tensor": framework.Tensor}
    names |= {"float16": framework.float16, "float32": framework.float32}
    names |= {k: convert(v) if isinstance(v, np.ndarray) else v for k, v in inputs(**SIZES[size]).items()}
    return names | {"as_state": as_state}


def main() -> None:
    api, reply = sys.argv[1], replier()
    shared = {size: variables(api, size) for size in SIZES}
    cases = {case.name: case for case in CASES}

    @cache
    def prepared(name: str, size: str) -> tuple[timeit.Timer, int, dict[str, Any]]:
        """A timer, the calls that fill a slice of time, and a sample of the first call's result."""
        case, names = cases[name], dict(shared[size])
        statement = case.torch if api == "torch" else f"operator({case.arguments})"
        if "state" in statement:
            names["state"] = names["as_state"](names["state"])
        if api != "torch":
            names["operator"] = eval(case.operator, names)
        result = eval(statement, names)
        values = (result[0] if isinstance(result, (tuple, list)) else result).numpy()
        picked = values.flat[np.random.default_rng(0).integers(values.size, size=SAMPLES)]
        summary = {"shape": values.shape, "sample": [] if case.is_random else picked.astype(float).tolist()}
        timer, calls = timeit.Timer(statement, globals=names), 1
        while (elapsed := timer.timeit(calls)) < SLICE_SECONDS / 4:
            calls *= 4
        return timer, max(round(calls * SLICE_SECONDS / elapsed), 1), summary

    reply()
    for line in sys.stdin:
        try:
            timer, calls, summary = prepared(*json.loads(line))
            reply(microseconds=1e6 * min(timer.repeat(SLICES, calls)) / calls, **summary)
        except Exception as error:  # One op that fails should not hide the others' times.
            reply(error=f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
