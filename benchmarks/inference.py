"""Times exported models at batch 1 beside ONNX Runtime, and ResNet-50 in 8 bits."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

import ascus
import in_mindspore as models
import workloads as w
from ascus.compression.quant import PostTrainingQuantization

ROUNDS = 7
SECONDS_A_TURN = 0.25
#: Long enough for the other runtime's threads to stop spinning.
PAUSE = 0.1


def networks() -> dict[str, tuple[Callable[[], ascus.nn.Cell], w.Array]]:
    random, gpt, lstm = np.random.default_rng(0), w.SIZES["gpt"], w.SIZES["lstm"]
    image = random.standard_normal((1, 3, 224, 224), np.float32)
    return {
        "lenet": (models.lenet, random.standard_normal((1, 1, 32, 32), np.float32)),
        "resnet50": (models.resnet50, image),
        "mobilenet": (models.mobilenet, image),
        "lstm": (lambda: models.Sentiment(**lstm), random.integers(0, lstm["vocab"], (1, lstm["length"]))),
        "transformer": (lambda: models.GPT(**gpt), random.integers(0, gpt["vocab"], (1, gpt["length"]))),
    }


def milliseconds(calls: list[Callable[[], object]]) -> list[float]:
    """The median time of each, over turns that alternate."""
    medians: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, own in zip(calls, medians, strict=True):
            time.sleep(PAUSE)
            times, end = list[float](), time.perf_counter() + SECONDS_A_TURN
            while (start := time.perf_counter()) < end or len(times) < 5:
                call()
                times.append(time.perf_counter() - start)
            own.append(statistics.median(times) * 1e3)
    return [statistics.median(own) for own in medians]


def compare(name: str, net: ascus.nn.Cell, x: w.Array, folder: Path) -> None:
    weights = w.Weights()
    for parameter in net.get_parameters():
        if parameter.ndim > 1:
            parameter.set_data(ascus.Tensor(weights(*parameter.shape)))
    for file_format in ("MINDIR", "ONNX"):
        ascus.export(net, ascus.Tensor(x), file_name=folder / name, file_format=file_format)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = ascus._core.thread_count()
    session = onnxruntime.InferenceSession(folder / f"{name}.onnx", options)
    feed = {session.get_inputs()[0].name: x}

    def calling(cell: ascus.nn.Cell) -> Callable[[], w.Array]:
        return lambda: cell(ascus.Tensor.from_numpy(x)).asnumpy()

    graph = ascus.load(folder / f"{name}.mindir")
    calls: list[Callable[[], w.Array]] = [
        calling(ascus.nn.GraphCell(graph)),
        lambda: session.run(None, feed)[0],
    ]
    expected = calls[1]()
    np.testing.assert_allclose(calls[0](), expected, 0, 1e-4 * np.abs(expected).max())
    if name == "resnet50":
        small = PostTrainingQuantization().quantize(graph, calibration=[x])
        ascus.save_mindir(small.graph, folder / "small")
        calls.append(calling(small))
    ours, theirs, *integer = milliseconds(list(calls))
    print(f"{name:12} {ours:9.3f} {theirs:13.3f} {theirs / ours:6.2f}", flush=True)
    if integer:
        share = (folder / "small.mindir").stat().st_size / (folder / f"{name}.mindir").stat().st_size
        print(f"  in 8 bits  {integer[0]:9.3f}: {ours / integer[0]:.2f} times as fast, {share:.1%} the size")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"some of: {', '.join(networks())}")
    chosen = parser.parse_args().models or list(networks())
    print(f"{'ms':12} {'Ascus':>9} {'ONNX Runtime':>13} {'lead':>6}    ({onnxruntime.__version__})")
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen:
            make, x = networks()[name]
            compare(name, make(), x, Path(folder))


if __name__ == "__main__":
    main()
